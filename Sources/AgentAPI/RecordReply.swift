import CloudKitModel
import Vocabulary

/// An item's record, or one that it refers to.
package struct RecordReply: Sendable, Equatable, JSONRepresentable {
  package var item: ItemReport
  /// `nil` for an alert that names none.
  package var record: Record?
  /// What names the record itself: the item's id, or that of the record which was followed to.
  package var id: String?
  /// Why the server did not tell of the record.
  package var fault: String?
  /// It is the last copy held, and not a fresh one.
  package var isStale: Bool = false
  package var isGone: Bool = false
  /// The record before the item's change.
  package var previous: Record?
  /// Why a file is missing.
  package var problem: String?
  /// By field.
  package var references: [String: Record] = [:]
  package var actions: [ActionOffer] = []
  package var hasHandler: Bool = false
  /// By user record name: what the record's share calls its creator and its last editor.
  package var people: [String: String] = [:]
  /// The record name of the user who is signed in.
  package var user: String?
  /// The fields that records of its type are known to have.
  package var typeFields: [String] = []
  /// Where it is, as a list would name that.
  package var source: ListSource?
  /// The labels of a message's buttons that `message-actions` leaves out.
  package var withheldButtons: [String] = []
  /// The app's devices would not learn of a deletion.
  package var outlivesDeletion: Bool = false

  package init(item: ItemReport, record: Record?) {
    self.item = item
    self.record = record
  }

  init(json: JSON) {
    self.init(item: ItemReport(json: json["item"]), record: json["record"].record)
    id = json["id"].string
    fault = json["fault"].string
    isStale = json["stale"].isTrue
    isGone = json["gone"].isTrue
    hasHandler = json["hasHandler"].isTrue
    outlivesDeletion = json["outlivesDeletion"].isTrue
    people = (json["people"].object ?? [:]).compactMapValues(\.string)
    user = json["user"].string
    typeFields = json["typeFields"].elements.compactMap(\.string)
    source = ListSource(json: json["source"])
    withheldButtons = json["withheldButtons"].elements.compactMap(\.string)
    previous = json["previous"].record
    problem = json["problem"].string
    references = (json["references"].object ?? [:]).compactMapValues(\.record)
    actions = json["actions"].elements.map(ActionOffer.init(json:))
  }

  package var json: JSON {
    [
      "item": item, "record": record?.json.serialized, "stale": isStale, "gone": isGone,
      "previous": previous?.json.serialized, "problem": problem,
      "references": references.mapValues(\.json.serialized), "actions": actions,
      "hasHandler": hasHandler, "id": id, "fault": fault, "outlivesDeletion": outlivesDeletion,
      "people": people.nonEmpty, "user": user, "typeFields": typeFields.nonEmpty, "source": source,
      "withheldButtons": withheldButtons.nonEmpty,
    ]
  }
}

/// An action or a message's button, as one item offers it.
package struct ActionOffer: Sendable, Hashable, JSONRepresentable {
  package let name: String
  package let label: String
  package var question: String?
  /// `nil` for a message's button.
  package var deletes: Bool?
  package var textToCopy: String?

  package init(name: String, label: String) {
    self.name = name
    self.label = label
  }

  init(json: JSON) {
    self.init(name: json["name"].string ?? "", label: json["label"].string ?? "")
    question = json["ask"].string
    deletes = json["deletes"].present?.isTrue
    textToCopy = json["copy"].string
  }

  package var json: JSON {
    ["name": name, "label": label, "ask": question, "deletes": deletes, "copy": textToCopy]
  }
}

/// What an action or an edit has written. It is empty where no field was.
package struct WriteReceipt: Sendable, Equatable, JSONRepresentable {
  /// Of the version that was written.
  package var changeTag: String?
  /// The edit that takes it back, in the syntax of `record save`.
  package var undo: [String]

  package init(changeTag: String? = nil, undo: [String] = []) {
    self.changeTag = changeTag
    self.undo = undo
  }

  init(json: JSON) {
    self.init(changeTag: json["changeTag"].string, undo: json["undo"].elements.compactMap(\.string))
  }

  package var json: JSON { ["changeTag": changeTag, "undo": undo.nonEmpty] }
}

extension JSON {
  /// A record travels as JSON text, since a D-Bus value cannot hold all that JSON can.
  var record: Record? {
    string.flatMap { try? JSON(parsing: Array($0.utf8)) }.flatMap(Record.init(json:))
  }
}

extension AgentReply {
  package init(referrers: [Record]) {
    self.init(referrers.map { ["record": $0.json.serialized] as JSON })
  }
}

extension Asset {
  /// Where the agent has put the file.
  package var downloadPath: String? { json["path"].string }
}
