// What the next barcode will do. It changes only in the queue, so each scan meets the state
// that the scans before it left.

const RESTING = {
  member: null, // barcodes are lent to them
  question: null, // barcodes are set aside until it is answered
  isReturning: false,
  returnDate: null, // null is today
};

export const desk = { ...RESTING };
export const deskChanges = new EventTarget();

/** Whatever is not named is reset, so a back-date or a member never outlives its turn. */
export function setDesk(state = {}) {
  Object.assign(desk, RESTING, state);
  deskChanges.dispatchEvent(new Event("change"));
}
