/// One row of the table.
struct Figure {
  static let heading = "| Figure | ckbell | ntfy's client | Target | |\n|---|---|---|---|---|"

  let name: String
  let ours: String
  var peer = ""
  let target: String
  let isMet: Bool

  var row: String { "| \(name) | \(ours) | \(peer) | \(target) | \(isMet ? "met" : "MISSED") |" }
}

extension Double {
  var mebibytes: String { text(places: 2) + " MiB" }

  /// For a number of seconds.
  var time: String {
    self < 1 ? (self * 1000).text(places: self < 0.1 ? 2 : 0) + " ms" : text(places: 2) + " s"
  }

  func text(places: Int) -> String {
    let scale = (0..<places).reduce(1) { scale, _ in scale * 10 }
    let (whole, fraction) = Int((self * Double(scale)).rounded()).quotientAndRemainder(
      dividingBy: scale)
    return places == 0 ? "\(whole)" : "\(whole).\(String(scale + fraction).dropFirst())"
  }
}

extension [Double] {
  var median: Double { sorted()[count / 2] }
}
