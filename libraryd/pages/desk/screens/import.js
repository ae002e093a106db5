// A file is always tried first, and only the very bytes and options that were tried are imported.

import { upload } from "../../shared/api.js";
import { choiceField, fieldViews, linesField, readAll, textField } from "../../shared/fields.js";
import { plural, t } from "../../shared/language.js";
import { redraw } from "../../shared/page.js";
import {
  actions,
  all,
  byline,
  empty,
  errorLine,
  facts,
  hint,
  panel,
  primaryButton,
  subheading,
} from "../../shared/parts.js";
import { messageOf } from "../../shared/problems.js";
import { table } from "../../shared/table.js";
import { html } from "../../shared/vendor/lit.js";

const PROBLEMS_SHOWN = 500;
const MAX_MEGABYTES = 100;

/** @type {Record<string, string>} The server's advice names the command's options. */
const OPTION_NAMES = {
  "--column": t("in Columns,"),
  "--encoding": t("in Encoding"),
  "--date-order": t("in More options,"),
};

/** It outlives the screen, so that a scan, which leaves it, does not cost the report. */
const state = {
  file: /** @type {File | undefined} */ (undefined),
  values: /** @type {Values} */ ({ kind: "books" }),
  result: /** @type {unknown} */ (null),
  isWorking: false,
  showsOptions: false,
};

function fields() {
  const { values } = state;
  return [
    choiceField("kind", t("The file lists"), values.kind, [
      ["books", t("Books")],
      ["members", t("Members")],
      ["loans", t("Loans")],
    ]),
    choiceField("date_order", t("03/04 means"), values.date_order, [
      ["", t("Work it out from the file")],
      ["day-first", t("3 April")],
      ["month-first", t("March 4")],
    ]),
    textField("encoding", t("Encoding"), values.encoding, {
      hint: t("Only if accents come out wrong, such as cp1250."),
    }),
    linesField("column", t("Columns"), values.column?.join("\n"), {
      hint: t("For headers that are not recognised, one on each line, such as title=Book name."),
    }),
  ];
}

export const importScreen = () => () => {
  const [kind, ...options] = fields();
  return panel(
    t("Import a file"),
    null,
    byline(
      t(
        "A CSV file, an Excel workbook or MARC records. Import books and members before their loans.",
      ),
    ),
    html`
      <form class="two-columns" @input=${onInput} @submit=${onSubmit}>
        <fieldset ?disabled=${state.isWorking}>
          <div class="fields">
            ${kind.view}
            <div class="field">
              <label for="file">${t("File")}</label>
              <div class="file">
                <input id="file" type="file" @change=${onFile}>
                <span>${state.file?.name ?? t("None chosen")}</span>
              </div>
            </div>
          </div>
          <details ?open=${state.showsOptions}><summary>${t("More options")}</summary>${fieldViews(options)}</details>
          ${actions(html`<button class="primary">${t("Check the file")}</button>`)}
        </fieldset>
      </form>
      <div id="import-result" role="status">${state.result}</div>`,
  );
};

/** @param {Event} event */
function onInput(event) {
  const values = readAll(/** @type {HTMLFormElement} */ (event.currentTarget), fields());
  Object.assign(state, { values, result: null });
  redraw();
}

/** @param {Event} event */
function onFile(event) {
  const input = /** @type {HTMLInputElement} */ (event.target);
  state.file = input.files?.[0] ?? state.file;
  input.value = ""; // or choosing the same file again, edited, would not count as a change
  redraw();
}

/** @param {Event} event */
function onSubmit(event) {
  event.preventDefault();
  working(t("Checking…"), dryRun);
}

/** @type {(words: string, work: () => Promise<unknown>) => Promise<void>} */
async function working(words, work) {
  Object.assign(state, { isWorking: true, result: empty(words) });
  redraw();
  Object.assign(state, { result: await work().catch(explain), isWorking: false });
  redraw();
  queueMicrotask(() =>
    document.querySelector("#import-result > *")?.scrollIntoView({ block: "nearest" }),
  );
}

/** @param {unknown} error */
function explain(error) {
  state.showsOptions ||= messageOf(error).includes("--");
  return errorLine(reworded(messageOf(error)));
}

/** @param {string} message */
const reworded = (message) => message.replace(/--[a-z-]+/g, (name) => OPTION_NAMES[name] ?? name);

async function dryRun() {
  const { kind, ...query } = state.values;
  const [path, bytes] = [`/v1/imports/${kind}`, await read(state.file)];
  /** @type {ImportReport} */
  const trial = await upload(path, { ...query, dry_run: true }, bytes);
  const run = async () =>
    report(subheading(t("Imported")), t("Added"), await upload(path, query, bytes));
  const label = plural(trial.created, "Import {count} row", "Import {count} rows");
  const go = trial.created && primaryButton(label, () => working(t("Importing…"), run));
  return report(subheading(t("Nothing has been changed yet"), go), t("To add"), trial);
}

/** @param {File | undefined} file */
async function read(file) {
  if (!file) throw new RangeError(t("Choose a file first."));
  if (file.size > MAX_MEGABYTES * 2 ** 20) {
    throw new RangeError(
      t("The file is over {size} MB. Split it into parts.", { size: MAX_MEGABYTES }),
    );
  }
  return file.arrayBuffer().catch(() => {
    throw new RangeError(t("The file has changed since it was chosen. Choose it again."));
  });
}

/** @type {(heading: unknown, createdLabel: string, report: ImportReport) => unknown} */
function report(heading, createdLabel, { created, matched, rejected, problems, unused_columns }) {
  const totals = [
    [createdLabel, created],
    [t("Already here"), matched],
    [t("Rejected"), rejected],
  ];
  return all(
    heading,
    facts(totals, "totals"),
    unused_columns.length &&
      hint(t("Columns not used: {names}. See More options.", { names: unused_columns.join(", ") })),
    problemTable(
      t("Rejected rows"),
      problems.filter((problem) => problem.rejected),
    ),
    problemTable(
      t("Warnings on rows that are kept"),
      problems.filter((problem) => !problem.rejected),
    ),
  );
}

/** @type {(title: string, problems: ImportReport["problems"]) => unknown[]} */
function problemTable(title, problems) {
  if (!problems.length) return [];
  const unlisted = problems.length - PROBLEMS_SHOWN;
  return all(
    subheading(title),
    table(problems.slice(0, PROBLEMS_SHOWN), [
      { heading: t("Row"), cell: ({ row }) => row },
      { heading: t("Problem"), cell: ({ message }) => reworded(message) },
    ]),
    unlisted > 0 && hint(t("And {count} more.", { count: unlisted })),
  );
}
