internal import CGLib
import Glibc

/// ckbell's translations, which lie in the `share/locale` beside the program's folder.
package enum Translations {
  private static let domain = "ckbell"

  /// Only a lookup runs in the user's language, so that the libraries' errors stay English in the
  /// terminal and the log. It is `nil` for a locale that the system lacks, or a damaged catalogue.
  private nonisolated(unsafe) static let locale: locale_t? = {
    let folder = Files.parent(of: Files.parent(of: Host.executable)) + "/share/locale"
    let files = Host.languages.compactMap {
      try? Files.read("\(folder)/\($0)/LC_MESSAGES/\(domain).mo")
    }
    guard !files.isEmpty, files.allSatisfy(isWhole) else { return nil }
    bindtextdomain(domain, folder)
    bind_textdomain_codeset(domain, "UTF-8")
    return newlocale(1 << LC_MESSAGES, "", nil)
  }()

  /// `nil` where there is no catalogue.
  package static func text(for english: StaticString) -> String? {
    lookUp { dgettext($0, english.cString) }
  }

  package static func text(for one: StaticString, plural many: StaticString, count: Int) -> String?
  {
    lookUp { dngettext($0, one.cString, many.cString, UInt(clamping: count)) }
  }

  /// - Parameter body: Is handed the text domain.
  private static func lookUp(_ body: (UnsafePointer<CChar>) -> UnsafeMutablePointer<CChar>?)
    -> String?
  {
    guard let locale else { return nil }
    let usual = uselocale(locale)
    defer { uselocale(usual) }
    return domain.withCString(body).map { String(cString: $0) }
  }

  /// The C library follows a catalogue's offsets unchecked, so a file that is cut short would crash it.
  private static func isWhole(_ file: [UInt8]) -> Bool {
    func word(at offset: Int) -> Int {
      guard offset + 4 <= file.count else { return file.count }
      return Int(file.withUnsafeBytes { $0.loadUnaligned(fromByteOffset: offset, as: UInt32.self) })
    }
    let count = word(at: 8)
    let hashSize = word(at: 20)
    guard word(at: 0) == 0x9504_12DE, word(at: 4) == 0, count < file.count, hashSize < file.count
    else { return false }
    let entries = [word(at: 12), word(at: 16)].flatMap { table in (0..<count).map { table + 8 * $0 }
    }
    return entries.allSatisfy { file.dropFirst(word(at: $0) + word(at: $0 + 4)).first == 0 }
      && (0..<hashSize).allSatisfy { word(at: word(at: 24) + 4 * $0) <= count }
  }
}

extension StaticString {
  /// It lives as long as the program, which matters since gettext may hand it back.
  fileprivate var cString: UnsafePointer<CChar> {
    UnsafeRawPointer(utf8Start).assumingMemoryBound(to: CChar.self)
  }
}
