"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const RESULT = data.puzzle ? { 1: "attempt solved", 0: "attempt failed" } : { 1: "game won", 0.5: "game undecided", 0: "game lost" };
const MATCH = { exact: "an exact match", symmetry: "a match by symmetry", near: "a near match" };
const ORIGIN = { game: "own game", opponent: "opponent", repair: "repaired" };
let game = null;
let step = 0;

// Children are appended as nodes or plain text, so nothing that a model wrote is parsed as markup.
function make(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

const label = (key, move) => data.positions[key].moves[move]?.[0] ?? move;
const isCorrect = (position, move) => position.correct.includes(move);
const toMove = (position) => (data.puzzle ? "The position" : `${position.mover} to move`);
const estimated = (position) => (position.exact ? "" : " (estimated)");

function board(key, caption, played, withValues) {
  const position = data.positions[key];
  const figure = make("figure");
  if (position.drawing) figure.innerHTML = position.drawing; // Drawn by a built-in game from the position alone.
  else figure.append(make("pre", "", position.diagram));
  figure.firstChild.setAttribute("role", "img");
  figure.firstChild.setAttribute("aria-label", `Position ${key}`);
  for (const cell of figure.querySelectorAll("[data-move]")) {
    const move = cell.dataset.move;
    if (withValues && position.moves[move]) {
      cell.classList.add(isCorrect(position, move) ? "right" : "wrong");
      cell.querySelector("text").textContent = position.moves[move][1];
    } else if (move === played) {
      cell.querySelector("text").textContent = move;
    }
    if (move === played) cell.classList.add("played");
  }
  figure.append(make("figcaption", "", caption));
  return figure;
}

// For a game whose moves are not places on its board.
function values(key, played) {
  const position = data.positions[key];
  if (position.drawing?.includes("data-move")) return null;
  const moves = Object.entries(position.moves).sort(([a], [b]) => isCorrect(position, b) - isCorrect(position, a));
  return make("div", "values", ...moves.map(([move, [shown, value]]) =>
    make("span", `${isCorrect(position, move) ? "right" : "wrong"} ${move === played ? "played" : ""}`, `${shown}: ${value}`)));
}

function traceText(trace) {
  const facts = [
    `${ORIGIN[trace.origin]}, cycle ${trace.cycle}, game ${trace.episode}`,
    trace.source_run && `from run ${trace.source_run}`,
    trace.game_score !== null && RESULT[trace.game_score],
    trace.is_summary && "a summary of the reasoning",
  ];
  return make("div", `reply ${trace.correct ? "right" : "wrong"}`,
    make("b", "", `${label(trace.position, trace.move)}, ${trace.correct ? "correct" : "wrong"}${estimated(data.positions[trace.position])} `),
    make("span", "note", facts.filter(Boolean).join(" · ")),
    make("pre", "", trace.reasoning || "(no reasoning)"));
}

function sampleText(sample, number, turn) {
  const right = isCorrect(data.positions[turn.position], sample.move);
  const outcome = sample.move === null ? sample.status : `${label(turn.position, sample.move)}, ${right ? "correct" : "wrong"}`;
  return make("div", `reply ${right ? "right" : "wrong"}`,
    make("b", "", `Sample ${number + 1}: ${outcome} `),
    sample.refusal && make("span", "note", `category: ${sample.refusal}`),
    sample.said !== sample.move && make("span", "note", `${label(turn.seen, sample.said)} on the board as the model saw it`),
    sample.thinking && make("details", "",
      make("summary", "note", sample.isSummary ? "Summary of the reasoning" : "Thinking"),
      make("pre", "", sample.thinking)),
    make("pre", "", sample.text));
}

function describeVote({ samples, position }) {
  const votes = new Map();
  for (const { move } of samples) if (move !== null) votes.set(move, (votes.get(move) ?? 0) + 1);
  const tally = [...votes].sort((a, b) => b[1] - a[1]).map(([move, count]) => `${count} for ${label(position, move)}`);
  return `Vote: ${tally.join(", ") || "no legal move"}`;
}

function describeTurn(turn) {
  const position = data.positions[turn.position];
  const who = `${turn.learner ? "The learner" : game.opponent}${data.puzzle ? "" : ` (${position.mover})`}`;
  const grade = turn.correct ? "correct" : `a blunder, from ${position.best} to ${position.moves[turn.move]?.[1]}`;
  const motifs = Object.entries(position.motifs).map(([name, moves]) => `${name.replaceAll("_", " ")} at ${moves.map((move) => label(turn.position, move)).join(", ")}`);
  const examples = turn.examples.map((id) => data.traces[id]);
  const said = turn.samples.find((sample) => sample.move === turn.move)?.said;
  return [
    make("h3", "", turn.move === null ? `${who} gave no legal move` : `${who} plays ${label(turn.position, turn.move)}: ${grade}${estimated(position)}`),
    make("p", "note", [`Motifs: ${motifs.join("; ") || "none"}.`, turn.heldOut ? "A held-out position." : ""].join(" ")),
    make("div", "boards",
      board(turn.position, toMove(position), turn.move, true),
      turn.seen && board(turn.seen, `As the model saw it${turn.seen === turn.position ? "" : ", turned"}`, said),
      ...examples.map((trace) => board(trace.position, `The example, which plays ${label(trace.position, trace.move)}`, trace.move))),
    values(turn.position, turn.move),
    turn.seen && make("h4", "", examples.length ? `Example: ${MATCH[turn.match]}` : "No example"),
    ...examples.map(traceText),
    turn.samples.length > 0 && make("h4", "", describeVote(turn)),
    ...turn.samples.map((sample, number) => sampleText(sample, number, turn)),
  ].filter(Boolean);
}

function showStep(wanted) {
  if (!game) return;
  step = Math.max(0, Math.min(game.turns.length, wanted));
  [...byId("moves").children].forEach((button, index) => button.setAttribute("aria-current", index === step));
  byId("step-back").disabled = step === 0;
  byId("step-on").disabled = step === game.turns.length;
  const ending = [
    make("h3", "", data.puzzle ? `Attempt ended: ${game.ending}` : `Game ${game.result}, playing ${game.seat} (${game.ending})`),
    make("div", "boards", board(game.final_position, "The last position")),
  ];
  byId("turn").replaceChildren(...(step < game.turns.length ? describeTurn(game.turns[step]) : ending));
}

const isBlunder = (turn) => turn.learner && !turn.correct;

function showGame() {
  game = data.games[byId("game-list").value] ?? null;
  if (!game) {
    byId("moves").replaceChildren();
    byId("turn").replaceChildren(make("p", "note", "No game to show."));
    return;
  }
  const buttons = game.turns.map((turn) =>
    make("button", `${turn.learner ? "own" : ""} ${isBlunder(turn) ? "wrong" : ""}`,
      `${turn.move === null ? "no move" : label(turn.position, turn.move)}${isBlunder(turn) ? " ✗" : ""}`));
  buttons.push(make("button", "", "end"));
  buttons.forEach((button, index) => button.addEventListener("click", () => showStep(index)));
  byId("moves").replaceChildren(...buttons);
  showStep(game.turns.findIndex(byId("filter-blunder").checked ? isBlunder : (turn) => turn.learner));
}

function fill(list, options) {
  const fragment = new DocumentFragment();
  for (const [value, label] of options) fragment.append(new Option(label, value));
  list.replaceChildren(fragment);
  list.selectedIndex = 0;
}

const passes = (filter, value) => ["", String(value)].includes(byId(filter).value);

function listGames() {
  const shown = [...data.games.entries()].filter(([, each]) =>
    passes("filter-cycle", each.cycle) && passes("filter-opponent", each.opponent) &&
    passes("filter-result", each.result) && (!byId("filter-blunder").checked || each.turns.some(isBlunder)));
  fill(byId("game-list"), shown.map(([index, each]) => [index,
    `${each.cycle}.${each.episode} · ${data.puzzle ? "" : `${each.seat} v `}${each.opponent} · ${each.result}${each.turns.some(isBlunder) ? " ✗" : ""}`]));
  byId("game-count").textContent = `${shown.length} of ${data.games.length} games; ✗ marks a blunder`;
  showGame();
}

function showTrace() {
  const trace = data.traces[byId("trace-list").value];
  byId("trace").replaceChildren(trace
    ? make("div", "boards",
      board(trace.position, toMove(data.positions[trace.position]), trace.move, true),
      make("div", "beside", traceText(trace), values(trace.position, trace.move), make("p", "note", `Written by ${trace.model}`)))
    : make("p", "note", "No trace to show."));
}

function listTraces() {
  const sought = byId("filter-text").value.toLowerCase();
  const shown = data.bank.map((id) => data.traces[id]).filter((trace) =>
    passes("filter-origin", ORIGIN[trace.origin]) && `${trace.position} ${trace.reasoning}`.toLowerCase().includes(sought));
  fill(byId("trace-list"), shown.map((trace) =>
    [trace.id, `cycle ${trace.cycle} · ${label(trace.position, trace.move)} · ${trace.position} · ${ORIGIN[trace.origin]}`]));
  byId("trace-count").textContent = `${shown.length} of ${data.bank.length} traces`;
  showTrace();
}

for (const [filter, values] of [
  ["filter-cycle", data.games.map((each) => each.cycle)],
  ["filter-opponent", data.games.map((each) => each.opponent)],
  ["filter-result", data.games.map((each) => each.result)],
  ["filter-origin", data.bank.map((id) => ORIGIN[data.traces[id].origin])],
]) for (const value of new Set(values)) byId(filter).append(new Option(value, value));

for (const name of ["cycle", "opponent", "result", "blunder"]) byId(`filter-${name}`).addEventListener("change", listGames);
for (const name of ["origin", "text"]) byId(`filter-${name}`).addEventListener("input", listTraces);
byId("game-list").addEventListener("change", showGame);
byId("trace-list").addEventListener("change", showTrace);
byId("step-back").addEventListener("click", () => showStep(step - 1));
byId("step-on").addEventListener("click", () => showStep(step + 1));
document.addEventListener("keydown", (event) => {
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!direction || event.altKey || event.metaKey || event.target.matches("[type=search], .scroll")) return;
  event.preventDefault();
  showStep(step + direction);
});
listGames();
listTraces();
