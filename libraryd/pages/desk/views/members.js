import { addMember } from "../forms/member.js";
import { enqueue } from "../scanning/queue.js";
import { openMember } from "../scanning/scans.js";
import { searchableTable } from "../ui/paged.js";
import { button, panel, primaryButton } from "../ui/parts.js";
import { balanceInWords, cardBadges } from "./member.js";

const open = (member) => enqueue(() => openMember(member));

export async function membersView() {
  const results = await searchableTable({
    path: "/v1/members",
    label: "Search members",
    placeholder: "Any part of a name, or a card",
    whenEmpty: "No members yet. Add one, or import a class list.",
    columns: {
      Name: (member) => [
        button(member.name, () => open(member), { style: "link" }),
        cardBadges(member),
      ],
      Card: (member) => member.card,
      Category: (member) => member.category,
      Balance: (member) => member.balance !== 0 && balanceInWords(member),
    },
  });
  return panel(
    "Members",
    primaryButton("Add a member", () => addMember(null, open)),
    results,
  );
}
