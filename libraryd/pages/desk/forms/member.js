import { enqueue } from "../scanning/queue.js";
import { desk, setDesk } from "../scanning/state.js";
import { patch, post, remove } from "../server/api.js";
import { showForm } from "../ui/dialog.js";
import { changesTo, checkField, codeField, textField } from "../ui/fields.js";

function memberFields(member) {
  const cardOptions = member.id ? { required: true } : { hint: "Leave blank to have one made." };
  return [
    textField("name", "Name", member.name, { required: true }),
    codeField("card", "Card", member.card, cardOptions),
    textField("category", "Category", member.category, {
      hint: "A class, or a group such as “teacher”.",
    }),
    textField("email", "Email", member.email, { inputmode: "email" }),
    textField("expires_on", "Card expires", member.expires_on, { type: "date" }),
    checkField("blocked", "Blocked from borrowing", member.blocked),
  ];
}

export function addMember(card, whenAdded) {
  showForm({
    title: "Add a member",
    fields: memberFields({ card }),
    save: async (values) => whenAdded(await post("/v1/members", values)),
  });
}

export function editMember(member) {
  showForm({
    title: `Edit ${member.name}`,
    fields: memberFields(member),
    async save(values) {
      replaceIfOpen(member, await patch(`/v1/members/${member.id}`, changesTo(member, values)));
    },
  });
}

export function eraseMember(member) {
  showForm({
    title: `Erase ${member.name}?`,
    intro: "Their name, card and email are removed for good, and their holds are cancelled.",
    submit: "Erase",
    async save() {
      await remove(`/v1/members/${member.id}`);
      replaceIfOpen(member, null);
    },
  });
}

function replaceIfOpen(member, replacement) {
  enqueue(() => desk.member?.id === member.id && setDesk({ member: replacement }));
}
