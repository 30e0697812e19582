import CloudKitModel
import Platform

/// A table of the console. Names stay on one line, and only the last column wraps.
struct ConsoleTable {
  struct Cell {
    let html: HTML
    /// What ``ConsoleTable/html(matching:)`` searches.
    let text: String

    init(_ html: HTML, text: String = "") {
      self.html = html
      self.text = text
    }

    /// A name, cut short if it would crowd out the other columns.
    static func name(_ text: String, link: String? = nil) -> Cell {
      let shown = text.shortened(to: 48)
      guard let link else { return Cell("\(shown)", text: text) }
      return Cell(#"<a href="\#(link)">\#(shown)</a>"#, text: text)
    }

    /// A sentence that unfolds to the JSON behind it.
    static func summary(_ text: String, of json: JSON) -> Cell {
      Cell(
        "<details><summary>\(text)</summary><code>\(json.serialized)</code></details>", text: text)
    }
  }

  static let style: HTML = """
    <style>
    main { max-width: 76rem; }
    .scroll { overflow-x: auto; }
    .scroll th, .scroll td { min-width: 0; white-space: nowrap; }
    .scroll tr > :last-child { width: 100%; min-width: 18rem; white-space: normal; }
    summary { cursor: pointer; }
    dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 .75rem; margin: 0; align-items: baseline; }
    dd { margin: 0; }
    .filter { display: flex; flex-wrap: wrap; gap: .5rem; margin: 1rem 0; }
    .filter input { flex: 1 1 12rem; width: auto; margin: 0; background: var(--card); }
    .filter select { padding: .5rem; font: inherit; color: var(--text); background: var(--card);
      border: 1px solid var(--line); border-radius: .4rem; }
    </style>
    """

  let id: String
  let headings: [String]
  let rows: [[Cell]]

  /// - Parameter isFiltered: Whether rows may have been left out.
  func html(isFiltered: Bool) -> HTML {
    guard !rows.isEmpty else {
      return #"<p class="quiet" id="\#(id)">\#(isFiltered ? "None matches." : "None yet.")</p>"#
    }
    let head: HTML = "<tr>\(html: headings.map { "<th>\($0)</th>" })</tr>"
    let body = rows.map { cells -> HTML in
      "<tr>\(html: cells.map { "<td>\(html: $0.html)</td>" })</tr>\n"
    }
    return #"<div class="scroll"><table id="\#(id)">\#(html: head)\#(html: body)</table></div>"#
  }

  func html(matching search: ConsoleSearch) -> HTML {
    let matching = rows.filter { search.matches($0.map(\.text)) }
    return ConsoleTable(id: id, headings: headings, rows: matching).html(
      isFiltered: !search.isEmpty)
  }
}
