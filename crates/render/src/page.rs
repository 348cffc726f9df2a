//! A page that holds all that it needs.

use maud::{DOCTYPE, Markup, PreEscaped, html};

/// The browser refuses anything from outside the page.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// The page. `style` and `script` follow the common ones, which make every `table.sortable` so.
pub fn page(title: &str, style: &'static str, script: &'static str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) (PreEscaped(style)) }
            }
            body {
                header { span.brand { "prismc" } h1 { (title) } }
                main { (body) }
                script { (PreEscaped(include_str!("page.js"))) (PreEscaped(script)) }
            }
        }
    };
    page.into_string() + "\n"
}

/// A large figure with its name under it.
pub fn figure(value: &str, name: &str) -> Markup {
    html! { div.figure { b { (value) } span { (name) } } }
}

/// The head of a table, whose first `text_columns` are aligned left. In a `table.sortable` its buttons sort.
pub fn table_head(text_columns: usize, names: &[&str]) -> Markup {
    html! { thead { tr { @for (column, name) in names.iter().enumerate() {
        th.number[column >= text_columns] { button { (name) } }
    } } } }
}

/// A cell that sorts by `value`.
pub fn number_cell(value: f64, text: &str) -> Markup {
    html! { td.number data-value=(value) { (text) } }
}
