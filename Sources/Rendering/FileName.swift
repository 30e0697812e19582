import CloudKitModel

extension Asset {
  /// The name under which to save the download at `path`, whose extension the agent chose by its content.
  package func fileName(inField field: String, downloadedAt path: String) -> String {
    (field.filter { $0.isLetter || $0.isNumber }.nonEmpty ?? "file") + "."
      + (path.split(separator: ".").last ?? "bin")
  }
}
