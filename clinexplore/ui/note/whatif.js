// The what-if panel: what is open, struck and corrected changes here at once, and the server is asked for the numbers.
const TYPING_PAUSE = 350; // ms
const panel = () => element.closest("#whatif");
const one = (selector) => panel().querySelector(selector);
const all = (selector) => [...panel().querySelectorAll(selector)];
const pressed = (button) => button.getAttribute("aria-pressed") === "true";
const isOpen = () => one(".opener").getAttribute("aria-expanded") === "true";
const mode = () => all(".mode").find(pressed).dataset.action;
const edition = () => Number(one(".strikable")?.dataset.edition ?? 0);

let serial = 0; // of the latest question
let firstSerial = 1; // answers to earlier questions are about an earlier note
let modeSerial = 1; // and those before this one are for another mode
let fresh = true, typed = false, used = false, pause;
let filledEdition = 0;
let wanted = null; // the value whose field is to have the focus, once it is shown

// Gradio redraws in place, so what was typed would stay in a field that is now another value's.
function refillFields() {
  if (edition() === filledEdition) return;
  filledEdition = edition();
  for (const field of all("[data-mention]")) field.value = field.defaultValue;
}

function ask() {
  clearTimeout(pause);
  refillFields();
  const struck = (part) => all(`[data-${part}][aria-pressed="true"]`).map((node) => Number(node.dataset[part]));
  const question = {
    serial: ++serial,
    mode: isOpen() ? mode() : "closed",
    fresh,
    typed,
    edition: edition(),
    sentences: struck("sentence"),
    sections: struck("section"),
    corrections: all("[data-mention]")
      .filter((field) => field.value)
      .map((field) => ({ mention: Number(field.dataset.mention), entry: field.value })),
  };
  used = true;
  trigger("select", { question });
  show();
}

function show() {
  refillFields();
  const answered = Number(element.querySelector(".receipt")?.dataset.serial ?? 0);
  if (answered >= firstSerial) fresh = false;
  Object.assign(panel().dataset, {
    mode: isOpen() ? mode() : "closed",
    state: fresh ? "empty" : answered < modeSerial ? "switching" : answered < serial ? "stale" : "answered",
  });
  if (wanted && panel().dataset.state === "answered") requestAnimationFrame(focusWanted);
}

// By name, since an edit may have changed the values' positions.
function focusWanted() {
  if (!wanted) return;
  const field = one(`.fields [data-name="${wanted}"]`);
  wanted = null;
  field?.focus({ preventScroll: true });
  field?.closest(".fields").scrollTo({ top: field.offsetTop - 80 });
  panel().scrollIntoView({ block: "start" }); // at once, since typing would halt a smooth scroll
}

function choose(name) {
  for (const button of all(".mode")) button.setAttribute("aria-pressed", button.dataset.action === name);
  modeSerial = serial + 1;
}

function startAgain() {
  [fresh, typed, firstSerial] = [true, false, serial + 1];
  for (const field of all("[data-mention]")) field.value = "";
}

function strike(part) {
  part.setAttribute("aria-pressed", !pressed(part));
  focus(part);
  ask();
}

// The sentences are one stop for the Tab key, and the arrows move among them.
function focus(part) {
  for (const other of all('.strike[tabindex="0"]')) other.tabIndex = -1;
  part.tabIndex = 0;
  part.focus();
}

function openAt(name, value) {
  one(".opener").setAttribute("aria-expanded", true);
  choose(name);
  wanted = value;
  ask();
  panel().scrollIntoView({ block: "start", behavior: "smooth" });
}

const within = (event, selector) => event.target.closest?.(`#whatif ${selector}`);

document.addEventListener("click", (event) => {
  const part = within(event, ".strike");
  if (part) return strike(part);
  const pencil = event.target.closest?.(".bedside .correct");
  if (pencil) return openAt(pencil.dataset.action, pencil.closest(".reading").dataset.name);
  const button = within(event, ".controls [data-action]");
  if (!button) return;
  const { action } = button.dataset;
  if (action === "open") button.setAttribute("aria-expanded", !isOpen());
  else if (action === "again") startAgain();
  else choose(action);
  ask();
});

document.addEventListener("keydown", (event) => {
  const part = within(event, ".strike");
  if (!part || event.altKey || event.ctrlKey || event.metaKey) return;
  const parts = all(".strike"), at = parts.indexOf(part);
  const to = { ArrowRight: at + 1, ArrowDown: at + 1, ArrowLeft: at - 1, ArrowUp: at - 1, Home: 0, End: parts.length - 1 }[event.key];
  if (to === undefined && event.key !== "Enter" && event.key !== " ") return;
  event.preventDefault();
  if (to === undefined) strike(part);
  else focus(parts[to] ?? part);
});

document.addEventListener("input", (event) => {
  if (within(event, "textarea")) typed = true;
  else if (!within(event, "[data-mention]")) return;
  panel().dataset.state = "stale";
  clearTimeout(pause);
  pause = setTimeout(ask, TYPING_PAUSE);
});

// A new prediction closes the panel. The server is told only if it holds something to forget.
document.addEventListener("whatif-renewed", () => {
  if (!used) return;
  one(".opener").setAttribute("aria-expanded", false);
  choose("strike");
  startAgain();
  ask();
  firstSerial = serial + 1;
  used = false;
});

new MutationObserver(show).observe(element, { subtree: true, childList: true, attributeFilter: ["data-serial"] });
