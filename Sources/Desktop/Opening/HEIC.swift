import CloudKitModel
import Platform
import Rendering

/// iPhones send HEIC, which no browser on Linux draws. Another process decodes it, so a stranger's
/// file costs the agent no memory.
@MainLoop
func convertHEIC(at path: String, toJPEGAt destination: String, within limit: Duration) async throws
{
  let converter = "heif-convert"
  guard Host.program(named: converter) != nil else {
    throw HEICProblem.noConverter
  }
  // A file that holds several pictures gives several, each with a number in its name.
  let folder =
    "\(Files.parent(of: destination))/.converting-\([UInt8].random(count: 8).hexadecimal)"
  try Files.makeDirectory(folder)
  defer { try? Files.remove(folder) }
  let process = try Subprocess(
    [converter, "-q", "85", path, folder + "/picture.jpg"], output: "/dev/null", errors: "/dev/null"
  )
  let outcome = try? await SystemClock().withDeadline(limit) { try await process.wait() }
  await process.end(grace: .zero)
  guard outcome == .exited(0), let first = Files.names(in: folder).first else {
    throw outcome == nil ? HEICProblem.tooSlow : HEICProblem(refusedFileAt: path)
  }
  try Files.move("\(folder)/\(first)", to: destination)
}
