import CloudKitModel
import Harness
import Platform
import Testing

@testable import Inbox

struct TableListingTests {
  /// With `CKBELL_UPDATE_LISTING=1` it writes the listing anew.
  @Test func theListingShowsTheTablesThatTheMigrationsMake() async throws {
    try await onLoop {
      let statements = try Inbox(path: ":memory:", clock: ManualClock()).store.database.rows(
        """
        SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL AND name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow')
          AND name NOT GLOB 'sqlite_*' ORDER BY tbl_name, type != 'table', type, name
        """
      ) { $0.text() }
      let heading =
        "-- The tables of inbox.sqlite, as the migrations leave them. TableListingTests writes this file.\n"
      let listing = heading + statements.map { "\n\($0);\n" }.joined()
      let path = repository + "/Sources/Inbox/Store/tables.sql"
      if Host.variable("CKBELL_UPDATE_LISTING") != nil {
        try Files.write(Array(listing.utf8), to: path, permissions: 0o644)
      }
      #expect(try text(at: path) == listing)
    }
  }
}
