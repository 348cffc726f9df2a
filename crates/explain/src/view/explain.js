
// Scrolls a row into the middle of its own pane, and leaves the page where it is.
function reveal(row) {
    const pane = row.closest(".scroll");
    pane.scrollTop += row.getBoundingClientRect().top - pane.getBoundingClientRect().top - pane.clientHeight / 2;
}

// Marks a row and all that come from the same source line, and shows them in the other panes.
function choose(row) {
    document.querySelectorAll("tr.chosen").forEach(other => other.classList.remove("chosen"));
    const same = `tr[data-line="${row.dataset.line}"]`;
    [row, ...document.querySelectorAll(same)].forEach(other => other.classList.add("chosen"));
    for (const pane of document.querySelectorAll(".code .scroll")) {
        const first = pane.querySelector(same);
        if (first && !pane.contains(row)) reveal(first);
    }
}

// Goes from a chart to an instruction of its target. `pick` is given their number.
function goTo(element, pick) {
    const target = element.closest("[data-target]").dataset.target;
    const rows = document.querySelectorAll(`.assembly[data-target="${target}"] .instruction`);
    const row = rows[Math.min(pick(rows.length), rows.length - 1)];
    choose(row);
    reveal(row);
    document.querySelector(".code").scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", ({ target, clientX }) => {
    const row = target.closest("tr[data-line]"), block = target.closest(".block");
    if (row) {
        choose(row);
    } else if (block) {
        goTo(block, () => Number(block.dataset.at));
    } else if (target.matches(".picker")) {
        const { left, width } = target.getBoundingClientRect();
        goTo(target, count => Math.floor(count * (clientX - left) / width));
    }
});
