import { record } from "../scanning/activity.js";
import { post } from "../server/api.js";
import { showForm } from "../ui/dialog.js";
import { moneyField, textField } from "../ui/fields.js";
import { money } from "../ui/money.js";

const WORDS = {
  payments: { title: "Take a payment", submit: "Record payment", done: "Paid" },
  waivers: { title: "Waive a charge", submit: "Waive", done: "Waived" },
  refunds: { title: "Refund credit", submit: "Record refund", done: "Refunded" },
};

export function settle(member, kind) {
  const { title, submit, done } = WORDS[kind];
  const whole = Math.abs(member.balance);
  showForm({
    title,
    submit,
    intro: `${member.name} ${member.balance < 0 ? "has credit of" : "owes"} ${money(whole)}.`,
    fields: [moneyField("amount", "Amount", whole, { required: true }), textField("note", "Note")],
    async save(values) {
      if (!values.amount) throw new RangeError("Amount must be more than nothing.");
      await post(`/v1/members/${member.id}/${kind}`, values);
      record(done, money(values.amount), member.name);
    },
  });
}

export function reverseEntry(member, entry) {
  const amount = money(Math.abs(entry.amount));
  showForm({
    title: "Reverse this entry?",
    intro: `A correction takes back the ${entry.kind.replace("_", " ")} of ${amount} for ${member.name}.`,
    fields: [textField("note", "Note")],
    submit: "Reverse",
    save: (values) => post(`/v1/members/${member.id}/ledger/${entry.id}/reverse`, values),
  });
}
