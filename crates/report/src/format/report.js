
for (const row of document.querySelectorAll(".statistics tbody tr")) {
    row.addEventListener("click", () => {
        row.parentElement.querySelector(".chosen").classList.remove("chosen");
        row.classList.add("chosen");
        showPanel(row.dataset.panel);
    });
}
