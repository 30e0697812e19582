import CloudKitClient
import CloudKitModel
import Configuration
import Feeds
import Platform

/// Why no round trip is made. Nothing has been written.
package enum RoundTripRefusal: Error, CustomStringConvertible {
  case ntfy, serverKey, production, unconfirmed
  case noType(wanted: String?)
  case typesUnknown(any Error)

  package var description: String {
    let reason =
      switch self {
      case .ntfy:
        "the round trip is for CloudKit. For ntfy, run ckbell doctor and publish a message"
      case .serverKey:
        "the round trip needs the private database, which a server key cannot reach. Use an account with an API token"
      case .production:
        "the round trip writes, so it runs only in the development environment. Add an account for that one"
      case .unconfirmed: "the round trip writes to the server. To allow that, add --yes"
      case .typesUnknown(let fault):
        "the server does not show its records, so the round trip knows no record type to use: \(fault). Name one with --record-type"
      case .noType(nil):
        "the round trip needs a record type that exists, since Apple would add a new one to the schema. "
          + "Name one with --record-type, or run the app once"
      case .noType(let type?):
        "the container has no record type \(type), and Apple would add it to the schema. List the types with: ckbell schema"
      }
    return reason + ". Nothing was written"
  }
}

/// What the round trip saves: a record of a type that the container has, with a field that it has.
@MainLoop
struct RoundTripSpecimen {
  private let type: String
  /// A plain text or number; `nil` if none is known.
  private let field: ContainerSchema.Field?

  init(
    type wanted: String?, sampler: Sampler, subscriptions: [SubscriptionSettings],
    database: CloudDatabase
  ) async throws {
    let named = wanted.map { [$0] } ?? subscriptions.compactMap(\.source.recordType)
    let survey =
      sampler.hasKnownSchema
      ? (records: [], fault: nil)
      : await sampler.survey([.private, .public], zone: nil, types: named)
    let schema = sampler.schema(adding: survey.records)
    let usable = schema.types.filter { $0.name != "Users" && !$0.name.hasPrefix("cloudkit.") }
    if let known = named.compactMap(schema.type(named:)).first
      ?? (wanted == nil ? usable.first : nil)
    {
      type = known.name
      field = known.fields.first {
        !$0.isSystem && !$0.isList
          && !known.dialect.isBookkeeping($0.name, beside: known.fields.map(\.name))
          && [.string, .int64].contains($0.type)
      }
    } else if let wanted, !schema.isComplete, try await Self.exists(wanted, in: database) {
      type = wanted
      field = nil
    } else if let fault = survey.fault {
      throw RoundTripRefusal.typesUnknown(fault)
    } else {
      throw RoundTripRefusal.noType(wanted: wanted)
    }
  }

  /// A query that is refused for want of an index has still found the type.
  private static func exists(_ type: String, in database: CloudDatabase) async throws -> Bool {
    do { _ = try await database.list(RecordQuery(recordType: type), limit: 1) } catch let error
      as CloudKitError where error.isRefusal
    {
      return !error.isNotFound
    }
    return true
  }

  var query: RecordQuery { RecordQuery(recordType: type) }

  /// The write that takes the field out again, if there is one.
  func clearing(_ name: String) -> Record? {
    guard field != nil else { return nil }
    var record = record(named: name, revision: 0)
    record.fields = record.fields.mapValues { .removal(ofType: $0.typeName) }
    return record
  }

  func record(named name: String, revision: Int64) -> Record {
    var record = Record(name: name, type: type)
    guard let field else { return record }
    record.fields[field.name] =
      field.type == .string ? .string("ckbell \(revision)") : .int64(revision)
    if field.isEncrypted { record.encryptedFields = [field.name] }
    return record
  }
}
