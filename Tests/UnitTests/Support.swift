import CloudKitModel
import Configuration
import Platform

func json(_ text: String) throws -> JSON { try JSON(parsing: text) }

let account = """
  [account test]
  server = http://127.0.0.1
  container = iCloud.test
  environment = development
  api-token = token

  """

func settings(_ text: String) throws -> Settings {
  try Settings(INIDocument(text, path: "/etc/config.ini"))
}

/// The description of what `body` throws.
func complaint(_ body: () throws -> Any) -> String {
  do {
    _ = try body()
    return "nothing was thrown"
  } catch {
    return "\(error)"
  }
}

/// The seeds of a simulation. `CKBELL_SEED=N` runs one schedule alone, and `CKBELL_SCHEDULES=N` the first N.
var scheduleSeeds: [UInt64] {
  Host.variable("CKBELL_SEED").flatMap { UInt64($0) }.map { [$0] }
    ?? Array(0..<(Host.variable("CKBELL_SCHEDULES").flatMap { UInt64($0) } ?? 200))
}
