import Platform

extension Sandbox {
  /// Unpacks what `make dist` built into a folder whose name has spaces, and returns its `bin`.
  package func unpackArchive() async throws -> String {
    let archives = Files.names(in: repository + "/.build").filter { $0.hasSuffix(".tar.xz") }
    guard let name = archives.last else { throw HarnessError("there is no archive; use make") }
    let folder = root + "/my programs"
    try Files.makeDirectory(folder)
    try await execute([
      "tar", "-xf", "\(repository)/.build/\(name)", "-C", folder, "--strip-components=1",
    ])
    return folder + "/bin"
  }
}
