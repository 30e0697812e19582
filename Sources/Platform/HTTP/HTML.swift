import CloudKitModel

/// Markup in which every interpolated string is escaped, so that text can only ever be text.
package struct HTML: ExpressibleByStringInterpolation, StringInterpolationProtocol, Sendable {
  package private(set) var markup = ""

  package init(stringLiteral markup: String) { self.markup = markup }
  package init(stringInterpolation: HTML) { self = stringInterpolation }
  package init(literalCapacity: Int, interpolationCount: Int) {}

  package mutating func appendLiteral(_ literal: String) { markup += literal }
  package mutating func appendInterpolation(_ text: String) { markup += text.htmlEscaped }
  package mutating func appendInterpolation(_ number: Int) { markup += String(number) }
  package mutating func appendInterpolation(base64 bytes: [UInt8]) { markup += bytes.base64 }
  package mutating func appendInterpolation(html parts: [HTML]) {
    markup += parts.map(\.markup).joined()
  }
  package mutating func appendInterpolation(html part: HTML?) { markup += part?.markup ?? "" }

  /// A whole page, in light and dark, that loads nothing and runs no script but `script`.
  package static func page(
    title: String, language: String = "en", script: HTML? = nil, _ body: HTML
  ) -> HTML {
    let permission: HTML? = script.map {
      "; connect-src 'self'; script-src 'sha256-\(base64: sha256(Array($0.markup.utf8)))'"
    }
    return """
      <!DOCTYPE html>
      <html lang="\(language)">
      <head>
      <meta charset="utf-8">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <meta http-equiv="Content-Security-Policy"
        content="default-src 'none'; img-src data: file:; style-src 'unsafe-inline'; base-uri 'none'\(html: permission)">
      <title>\(title)</title>
      <style>\(html: styleSheet)</style>
      </head>
      <body><main>
      \(html: body)
      </main>\(html: script.map { "<script>\(html: $0)</script>" })</body>
      </html>

      """
  }
}

extension HTTPResponse {
  /// A page that no other site may frame and no cache may keep.
  package init(status: Int = 200, title: String, script: HTML? = nil, _ body: HTML) {
    self.init(
      status: status,
      headers: [
        "content-type": "text/html; charset=utf-8", "cache-control": "no-store",
        "content-security-policy": "frame-ancestors 'none'",
      ], body: Array(HTML.page(title: title, script: script, body).markup.utf8))
  }
}
