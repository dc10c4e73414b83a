// What a person sees, and the ways in which they answer: buttons, and a dial round a head.
/* exported show, choose, answer */

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 * @returns {Element}
 */
function make(tag, attributes, ...children) {
  const isDrawn = ["svg", "circle", "line", "path", "text"].includes(tag);
  const element = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, String(value)));
  element.append(...children);
  return element;
}

/**
 * Clears the stage, and puts up a heading and some paragraphs.
 * @param {string} heading
 * @param {string[]} paragraphs
 * @returns {HTMLElement}
 */
function show(heading, ...paragraphs) {
  const stage = /** @type {HTMLElement} */ (document.getElementById("stage"));
  stage.replaceChildren(make("h2", {}, heading), ...paragraphs.map((text) => make("p", {}, text)));
  document.onkeydown = null;
  return stage;
}

/**
 * Holds back a control until a sound has ended.
 * @param {Element} control
 * @param {Promise<void> | undefined} playing
 * @returns {Promise<void>}
 */
async function present(control, playing) {
  const buttons = control.querySelectorAll("button");
  document.getElementById("stage")?.append(control);
  control.classList.add("listening");
  buttons.forEach((button) => (button.disabled = true));
  await playing;
  control.classList.remove("listening");
  buttons.forEach((button) => (button.disabled = false));
}

/**
 * A row of buttons. The keys 1 and 2, or the left and right arrows, press the first two.
 * @param {string[]} labels
 * @param {Promise<void>} [playing]
 * @returns {Promise<number>}
 */
async function choose(labels, playing) {
  const buttons = labels.map((label) => make("button", {}, label));
  await present(make("div", { class: "row" }, ...buttons), playing);
  /** @type {Record<string, number>} */
  const keys = labels.length > 1 ? { 1: 0, ArrowLeft: 0, 2: 1, ArrowRight: 1 } : { 1: 0, Enter: 0, " ": 0 };
  return new Promise((resolve) => {
    buttons.forEach((button, index) => button.addEventListener("click", () => resolve(index)));
    document.onkeydown = (event) => {
      const isElsewhere = event.target instanceof HTMLButtonElement && !buttons.includes(event.target);
      if (event.key in keys && !event.repeat && !isElsewhere) {
        event.preventDefault();
        resolve(keys[event.key]);
      }
    };
  });
}

/**
 * A head among its options: from above for azimuths, and from the side for elevations.
 * @param {Question} question
 * @returns {{ picture: SVGSVGElement, spots: number[][], dots: Element[], pointer: Element }}
 */
function dial({ topic, options, prompt }) {
  const isSide = topic === "elevation";
  const spots = options.map((angle) => {
    const turn = ((isSide ? 90 - angle : angle) * Math.PI) / 180;
    return [100 * Math.sin(turn), -100 * Math.cos(turn)];
  });
  const dots = spots.map(([cx, cy]) => make("circle", { class: "option", cx, cy, r: options.length > 24 ? 2.5 : 5 }));
  /** @type {[string, number, number][]} */
  const words = isSide
    ? [["above", 0, -112], ["ahead", 126, 4], ["below", 0, 120]]
    : [["front", 0, -112], ["right", 123, 4], ["behind", 0, 120], ["left", -121, 4]];
  const pointer = make("line", { class: "pointer", x1: 0, y1: 0, x2: 0, y2: 0 });
  const picture = make(
    "svg",
    { viewBox: "-145 -128 290 256", tabindex: 0, role: "slider", "aria-label": prompt },
    ...words.map(([word, x, y]) => make("text", { x, y }, word)),
    ...dots,
    pointer,
    make("path", { class: "head", d: "M-6 -14L0 -25L6 -14", transform: `rotate(${isSide ? 90 : 0})` }),
    make("circle", { class: "head", r: 17 }),
  );
  return { picture: /** @type {SVGSVGElement} */ (picture), spots, dots, pointer };
}

/**
 * @param {Question} question
 * @param {Promise<void>} [playing]
 * @returns {Promise<number[]>}
 */
async function point(question, playing) {
  const { options, topic, labels } = question;
  const { picture, spots, dots, pointer } = dial(question);
  const isSeveral = topic === "sources";
  const done = make("button", {}, "That is all");
  const help = isSeveral
    ? "Click each one, or use the arrow keys and the space bar. Enter ends."
    : "Click there, or use the arrow keys and Enter.";
  const parts = [picture, make("p", { class: "quiet" }, help), ...(isSeveral ? [make("div", { class: "row" }, done)] : [])];
  await present(make("div", {}, ...parts), playing);

  /** @type {Set<number>} */
  const marked = new Set();
  /** @param {number[]} gaps */
  const least = (gaps) => gaps.indexOf(Math.min(...gaps));
  let current = least(options.map(Math.abs));
  /** @param {number} index */
  const aim = (index) => {
    current = index;
    pointer.setAttribute("x2", String(spots[index][0]));
    pointer.setAttribute("y2", String(spots[index][1]));
    picture.setAttribute("aria-valuenow", String(options[index]));
    picture.setAttribute("aria-valuetext", `${labels[index]} degrees`);
  };
  /** @param {MouseEvent} event */
  const follow = (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(picture.getScreenCTM()?.inverse());
    aim(least(spots.map((spot) => Math.hypot(spot[0] - x, spot[1] - y))));
  };
  aim(current);
  picture.focus({ preventScroll: true });
  return new Promise((resolve) => {
    const finish = () => marked.size > 0 && resolve([...marked]);
    const mark = () => {
      if (!isSeveral) resolve([current]);
      else if (dots[current].classList.toggle("marked")) marked.add(current);
      else marked.delete(current);
    };
    done.addEventListener("click", finish);
    picture.addEventListener("pointermove", follow);
    picture.addEventListener("click", (event) => {
      follow(event);
      mark();
    });
    document.onkeydown = (event) => {
      const step = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 }[event.key];
      const isRing = options[options.length - 1] - options[0] > 180;
      if (step && isRing) aim((current + step + options.length) % options.length);
      else if (step) aim(Math.min(Math.max(current + step, 0), options.length - 1));
      else if (event.repeat || event.target instanceof HTMLButtonElement) return;
      else if (event.key === "Enter" && isSeveral) finish();
      else if (event.key === "Enter" || event.key === " ") mark();
      else return;
      event.preventDefault();
    };
  });
}

/**
 * Puts a question, and gives the places of the options that were chosen.
 * @param {Question} question
 * @param {Promise<void>} [playing]
 * @returns {Promise<number[]>}
 */
async function answer(question, playing) {
  const stage = show(question.prompt);
  if (question.topic !== "movement" && question.topic !== "detection") return point(question, playing);
  const chosen = choose(question.labels.map((label) => label[0].toUpperCase() + label.slice(1)), playing);
  stage.append(make("p", { class: "quiet" }, "Click one, or press the left or the right arrow key."));
  return [await chosen];
}
