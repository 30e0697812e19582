/// SQL that adds unread items, with their copies and ledger entries, to a store of format 1 whose
/// first watch follows the private zone `Zone`.
package func formatOneItems(count: Int) -> String {
  """
  CREATE TEMP TABLE names AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < \(count))
    SELECT i + 100 AS sequence, lower(hex(randomblob(18))) AS name FROM n;
  INSERT INTO items (sequence, id, profile, watch, subscription, kind, reason, key, tag, address, type, title, body, rank,
      traits, received, silent, missed, read, stage, command)
    SELECT sequence, substr(name, 13), 1, 1, 'notes', 'query', 'created', '1/private/36/' || name || '/4/Zone/', 't',
      json_object('database', 'private', 'recordName', name, 'zoneID', json_object('zoneName', 'Zone')), 'Note', name, name, 2,
      '{}', unixepoch() * 1000, 0, 0, 0, 1, 0 FROM names;
  INSERT INTO copies SELECT sequence, json_object('recordName', name, 'recordType', 'Note', 'recordChangeTag', 't') FROM names;
  INSERT INTO ledger SELECT 1, '36/' || name || '/4/Zone/', '4/Zone/', name, 'Note', 't', 1, 1, 1, 0, NULL, record
    FROM names JOIN copies ON item = sequence;
  """
}
