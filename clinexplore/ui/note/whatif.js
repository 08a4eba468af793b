// The what-if panel: what is open, struck and corrected changes here at once, and the server is asked for the numbers.
const TYPING_PAUSE = 350; // ms
const panel = () => element.closest("#whatif");
const one = (selector) => panel().querySelector(selector);
const all = (selector) => [...panel().querySelectorAll(selector)];
const pressed = (button) => button.getAttribute("aria-pressed") === "true";
const isOpen = () => one(".opener").getAttribute("aria-expanded") === "true";
const mode = () => all(".mode").find(pressed).dataset.action;
const edition = () => one(".strikable")?.dataset.edition ?? "";
// Until its latest question is answered, the panel holds nothing of this note, another mode's answer, or an old answer.
const WAITS = ["empty", "switching", "stale", "answered"];

let state = "empty";
let serial = 0; // of the latest question
let noteText = null; // of the result that the panel is about
let typed = false, pause, filledEdition;
let swept = null; // the name of the value to sweep; the server chooses if there is none
let wanted = null; // the value whose field is to have the focus, once it is shown
let handed = null, draft = null; // another tab's note and edit, until that note's result is here; then the edit

// Gradio redraws in place, so what was typed would stay in a field that is now another value's.
function refillFields() {
  if (edition() === filledEdition) return;
  filledEdition = edition();
  for (const field of all("[data-mention]")) field.value = field.defaultValue;
}

function ask(stop = false) {
  clearTimeout(pause);
  refillFields();
  waitAs("stale");
  const struck = (part) => all(`[data-${part}][aria-pressed="true"]`).map((node) => Number(node.dataset[part]));
  const question = {
    serial: ++serial,
    mode: stop ? "stopped" : isOpen() ? mode() : "closed",
    swept,
    fresh: state === "empty",
    typed,
    draft: state === "empty" ? draft : null,
    edition: edition(),
    sentences: struck("sentence"),
    sections: struck("section"),
    corrections: all("[data-mention]")
      .filter((field) => field.value)
      .map((field) => ({ mention: Number(field.dataset.mention), entry: field.value })),
  };
  trigger("select", { question });
}

function waitAs(wait) {
  state = WAITS.find((one) => one === wait || one === state);
  show();
}

function show() {
  refillFields();
  Object.assign(panel().dataset, { mode: isOpen() ? mode() : "closed", state });
  if (isOpen()) delete panel().dataset.cleared;
  if (wanted && state === "answered") requestAnimationFrame(focusWanted);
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
  waitAs("switching");
}

function startAgain() {
  [state, typed, draft] = ["empty", false, null];
  for (const part of all(".strike")) part.setAttribute("aria-pressed", false);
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
  const number = event.target.closest?.(".bedside .sweep");
  if (number) {
    if (number.dataset.action === "sweep") swept = number.closest(".reading").dataset.name;
    return openAt(number.dataset.action, "the answer");
  }
  const choice = within(event, ".choice");
  if (choice) swept = choice.dataset.name;
  if (choice || within(event, ".halt")) return ask(!choice);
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
  waitAs("stale");
  clearTimeout(pause);
  pause = setTimeout(ask, TYPING_PAUSE);
});

// A new result for the same text keeps the visitor's changes. Another text closes the panel, which says what it lost.
document.addEventListener("note-predicted", ({ detail }) => {
  const [earlier, isUsed] = [noteText, state !== "empty" || isOpen()];
  noteText = JSON.parse(detail).used[0].value;
  if (noteText !== earlier) {
    const isChanged = typed || draft || one('.strike[aria-pressed="true"]') || all("[data-mention]").some(({ value }) => value);
    panel().toggleAttribute("data-cleared", Boolean(isChanged));
    one(".opener").setAttribute("aria-expanded", false);
    choose("strike");
    swept = null;
    startAgain();
  }
  if (handed?.note === noteText) {
    startAgain();
    draft = handed.draft;
    openAt("edit", "the draft");
  } else if (isUsed) ask();
  handed = null;
});

document.addEventListener("edit-handed", ({ detail }) => (handed = JSON.parse(detail)));

new MutationObserver(() => {
  if (Number(element.querySelector(".receipt")?.dataset.serial) === serial) state = "answered";
  show();
}).observe(element, { subtree: true, childList: true, attributeFilter: ["data-serial"] });
