// Shows the one of a group of panels that has this id.
function showPanel(id) {
    const panel = document.getElementById(id);
    panel.parentElement.querySelectorAll(":scope > .panel").forEach(other => other.hidden = other !== panel);
}

for (const row of document.querySelectorAll(".statistics tbody tr")) {
    row.addEventListener("click", () => {
        row.parentElement.querySelector(".chosen").classList.remove("chosen");
        row.classList.add("chosen");
        showPanel(row.dataset.panel);
    });
}
