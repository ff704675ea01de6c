//! `--dump-html`, read as text and used in a browser.

use std::process::Command;

use serde_json::Value;

use super::{PROGRAM, folder, outcome, weir};

const HOSTILE: &str = "</script><img src=x onerror=document.body.remove()>'/*DATA*/";

fn page() -> (tempfile::TempDir, String) {
    let folder = folder(&PROGRAM.replace("@layers", &format!("@\"{HOSTILE}\"")));
    assert_eq!(
        outcome(&mut weir(folder.path(), &["compile", "program.mlir", "--cpu=x86-64-v3", "--dump-html=page.html"])).0,
        0
    );
    let page = std::fs::read_to_string(folder.path().join("page.html")).unwrap();
    (folder, page)
}

#[test]
fn a_line_can_be_followed_through_every_column_and_names_stay_text() {
    let (_, page) = page();
    assert_eq!(page.matches("</script>").count(), 2);
    let data = page.split_once("application/json\">").unwrap().1.split_once("</script>").unwrap().0;
    let data: Value = serde_json::from_str(data).unwrap();
    for column in data["columns"].as_array().unwrap() {
        let is_second_layer = |row: &Value| row[1] == 25 || row[1] == 26;
        assert!(column["rows"].as_array().unwrap().iter().any(is_second_layer), "{}", column["title"]);
    }
    assert!(data["graphs"][0]["name"] == HOSTILE && data["plans"][0]["name"] == HOSTILE);
}

const CLICKS: &str = r#"<script>
const lit = (within) => document.querySelectorAll(`${within} .lit`).length > 0;
const found = [lit("body")];
document.querySelector('.row[data-line="25"]').click();
found.push(lit(".column:first-child"), lit(".column:last-child"));
for (const view of ["graphs", "plans", "frames"]) {
  document.querySelector(`[data-view=${view}]`).click();
  document.querySelector(`#${view} rect`).dispatchEvent(new MouseEvent("click", { bubbles: true }));
  found.push(lit(`#${view}`));
}
document.body.textContent = `found ${found} and ${document.images.length} images`;
</script></body>"#;

#[test]
#[ignore = "needs Chromium"]
fn chromium_clicks_through_the_page() {
    let (folder, page) = page();
    let path = folder.path().join("clicked.html");
    std::fs::write(&path, page.replace("</body>", CLICKS)).unwrap();
    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--window-size=1400,900",
        "--dump-dom",
    ]);
    let (_, document, messages) =
        outcome(chromium.arg(format!("--user-data-dir={}", folder.path().display())).arg(path));
    assert!(
        document.contains("found false,true,true,true,true,true and 0 images"),
        "{:.600}\n{messages}",
        document.rsplit("<body>").next().unwrap()
    );
}
