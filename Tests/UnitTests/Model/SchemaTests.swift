import CloudKitModel
import Configuration
import Harness
import Testing

let shopSchema = """
  DEFINE SCHEMA
    CREATE ROLE Moderator; // a comment
    RECORD TYPE Shop (
      "___recordID" REFERENCE QUERYABLE, /* another */
      name STRING QUERYABLE SORTABLE SEARCHABLE, owner REFERENCE QUERYABLE,
      due TIMESTAMP QUERYABLE, photo ASSET, tags LIST<STRING>, grant INT64, pin ENCRYPTED STRING,
      GRANT READ, WRITE TO "_creator"
    );
  """

struct SchemaTests {
  @Test func anExportIsReadWithItsTypesAndIndexes() throws {
    let shop = try #require(try ContainerSchema(parsing: shopSchema).type(named: "Shop"))
    #expect(
      shop.fields.map { "\($0.name) \($0.spelling)" } == [
        "___recordID REFERENCE", "name STRING", "owner REFERENCE", "due TIMESTAMP", "photo ASSET",
        "tags LIST<STRING>", "grant INT64", "pin STRING",
      ])
    #expect(shop.fields.filter(\.isSortable).map(\.name) == ["name"])
    #expect(shop.fields.filter(\.isEncrypted).map(\.name) == ["pin"])
  }

  @Test(arguments: [
    ("", "line 1: expected DEFINE SCHEMA"),
    ("DEFINE SCHEMA\nRECORD TYPE A (\nx STRNG\n);", "line 3: expected a type"),
    ("DEFINE SCHEMA\r\nRECORD TYPE A (x STRING\r\ny STRING);", "line 3: expected a comma"),
    ("DEFINE SCHEMA\nRECORD TYPE A (x STRING,\nx INT64);", "line 3: the field x is defined twice"),
    ("DEFINE SCHEMA\n/* open\n\n", "line 2: this comment is never closed"),
    ("DEFINE SCHEMA\nRECORD TYPE \"A (", "line 2: this quote is never closed"),
  ])
  func aBrokenSchemaNamesTheLine(text: String, start: String) {
    #expect(complaint { try ContainerSchema(parsing: text) }.hasPrefix(start))
  }

  @Test func anySchemaIsReadBackHoweverItIsLaidOut() throws {
    for seed in PropertyTests.seeds {
      var random = SeededGenerator(seed: seed)
      var words = ["DEFINE", "SCHEMA"]
      var expected: [String] = []
      for type in 0..<random.pick([1, 2, 5]) {
        words += ["RECORD", "TYPE", "T\(type)", "("]
        for name in ["a", "___modTime", "grant", "type", "größe"].prefix(random.pick([0, 1, 5])) {
          let scalar = random.pick([
            "STRING", "INT64", "DOUBLE", "BYTES", "ASSET", "LOCATION", "REFERENCE", "TIMESTAMP",
          ])
          let isList = random.pick([true, false])
          let isQueryable = random.pick([true, false])
          words +=
            [random.pick([name, "\"\(name)\""])] + (isList ? ["LIST", "<", scalar, ">"] : [scalar])
          words += isQueryable ? [random.pick(["QUERYABLE", "queryable"]), ","] : [","]
          expected.append("T\(type) \(name) \(isList ? "LIST<\(scalar)>" : scalar) \(isQueryable)")
        }
        words += ["GRANT", "READ", "TO", "\"_world\"", ")", ";"]
      }
      let text = words.map { $0 + random.pick([" ", "\t", "\r\n", " // (\n", " /* ; */ "]) }
        .joined()
      let read = try ContainerSchema(parsing: text).types.flatMap { type in
        type.fields.map { "\(type.name) \($0.name) \($0.spelling) \($0.isQueryable)" }
      }
      #expect(read == expected, "seed \(seed)")
    }
  }

  @Test(arguments: [
    ("record-type = Shopp", "Shop?"),
    ("predicate = name == 'a' OR nmae == 'b'", "name?"),
    ("predicate = owner == 'u1'", "owner == REFERENCE('u1')"),
    ("predicate = due > '2026-01-01'", "due is of type TIMESTAMP. Write due > DATE("),
    ("predicate = tags == 'a'", "tags CONTAINS 'a'"),
    ("predicate = nmae == 'a'", "name?"), ("title = {nmae}", "name?"), ("image = phota", "photo?"),
    ("image = name", "not an asset"), ("predicate = tags != 'a'", "NOT tags CONTAINS 'a'"),

    ("desired-keys = nmae", "name?"), ("title = {name.text}", "not a reference"),
  ])
  func whatCanNeverBeTrueIsNamedWithItsRemedy(line: String, remedy: String) throws {
    let found = try problems(line.hasPrefix("record-type") ? line : "record-type = Shop\n" + line)
    #expect(found.count == 1 && found[0].filter { $0 != "'" }.contains(remedy.filter { $0 != "'" }))
  }

  @Test func aCommaBetweenAnActionsFieldsIsNotWritten() throws {
    let start = account + notes + "[action a]\nsubscriptions = notes\nset = "
    #expect(complaint { try settings(start + "status=done, reply=x") }.contains("Only a space"))
    #expect(try settings(start + "reply=\"Thanks,\" status=done").actions.count == 1)
  }

  @Test func aSoundSubscriptionHasNoProblem() throws {
    #expect(
      try problems(
        "record-type = Shop\npredicate = tags CONTAINS 'a' AND grant > 2.5\ntitle = {owner.name}\nimage = photo"
      ) == [])
  }

  private func problems(_ keys: String) throws -> [String] {
    try SchemaCheck(ContainerSchema(parsing: shopSchema)).problems(
      of: settings(account + "[subscription shops]\n" + keys).subscriptions[0]
    ).map(\.description)
  }
}
