// A file is always tried first, and only the very bytes and options that were tried are imported.

import { upload } from "../server/api.js";
import { fill, h } from "../ui/dom.js";
import { choiceField, linesField, readAll, textField } from "../ui/fields.js";
import { actions, facts, panel, primaryButton, subheading, table } from "../ui/parts.js";
import { count } from "../ui/words.js";

const PROBLEMS_SHOWN = 500;
const MAX_MEGABYTES = 100;
const LABELS = { column: "in Columns,", encoding: "in Encoding", "date-order": "in More options," };

let view;

/** Built once, so that a scan, which goes to the desk, does not cost the report. */
export const importView = () => (view ??= build());

function build() {
  const kind = choiceField("kind", "The file lists", {
    books: "Books",
    members: "Members",
    loans: "Loans",
  });
  const file = textField("file", "File", null, { type: "file", required: true });
  const options = [
    choiceField("date_order", "03/04 means", {
      "": "Work it out from the file",
      "day-first": "3 April",
      "month-first": "March 4",
    }),
    textField("encoding", "Encoding", null, {
      hint: "Only if accents come out wrong, such as cp1250.",
    }),
    linesField("column", "Columns", {
      hint: "For headers that are not recognised, one on each line, such as title=Book name.",
    }),
  ];
  const result = h("div", { role: "status" });
  const fields = options.map((field) => field.element);
  const more = h("details", h("summary", "More options"), h("div.fields", fields));
  const controls = h(
    "fieldset",
    h("div.fields", kind.element, file.element),
    more,
    actions(h("button.primary", "Check the file")),
  );

  async function working(words, job) {
    controls.disabled = true;
    fill(result, h("p.empty", words));
    fill(result, await job().catch(explain));
    controls.disabled = false;
    result.firstElementChild.scrollIntoView({ block: "nearest" });
  }

  /** The server's advice names the command's options, which here are fields of the form. */
  function explain({ message }) {
    const words = message.replace(/--(column|encoding|date-order)/g, (_, name) => LABELS[name]);
    more.open ||= words !== message;
    return h("p.error", words);
  }

  async function dryRun() {
    const [chosen] = file.control.files;
    if (chosen.size > MAX_MEGABYTES * 2 ** 20) {
      throw new RangeError(`The file is over ${MAX_MEGABYTES} MB. Split it into parts.`);
    }
    const [path, query, bytes] = [
      `/v1/imports/${kind.read()}`,
      readAll(options),
      await chosen.arrayBuffer(),
    ];
    const trial = await upload(path, { ...query, dry_run: true }, bytes);
    const run = async () =>
      report(subheading("Imported"), "Added", await upload(path, query, bytes));
    const go =
      trial.created > 0 &&
      primaryButton(`Import ${count(trial.created, "row")}`, () => working("Importing…", run));
    return report(subheading("Nothing has been changed yet", go), "To add", trial);
  }

  const form = h("form.two-columns", { oninput: () => fill(result) }, controls);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    working("Checking…", dryRun);
  });
  const intro =
    "A CSV file, an Excel workbook or MARC records. Import books and members before their loans.";
  return panel("Import a file", null, h("p.byline", intro), form, result);
}

function report(heading, createdLabel, { created, matched, rejected, problems, ...rest }) {
  const columns = { Row: (problem) => problem.row, Problem: (problem) => problem.message };
  const unlisted = problems.length - PROBLEMS_SHOWN;
  return [
    heading,
    facts(
      [
        [createdLabel, created],
        ["Already here", matched],
        ["Rejected", rejected],
      ],
      "totals",
    ),
    rest.unused_columns.length > 0 &&
      h("p.hint", `Columns not used: ${rest.unused_columns.join(", ")}. See More options.`),
    table(problems.slice(0, PROBLEMS_SHOWN), columns, "No problems."),
    unlisted > 0 && h("p.hint", `And ${count(unlisted, "more problem")}.`),
  ];
}
