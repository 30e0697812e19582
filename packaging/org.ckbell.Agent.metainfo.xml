<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.ckbell.Agent</id>
  <name>ckbell</name>
  <summary>CloudKit notifications on the desktop</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <description>
    <p>
      ckbell follows CloudKit subscriptions and ntfy topics, shows each change as a notification,
      and opens the record on a click. It catches up after suspend, a lost connection or a restart,
      and folds a backlog into one summary.
    </p>
  </description>
  <launchable type="desktop-id">org.ckbell.Agent.desktop</launchable>
  <provides>
    <binary>ckbell</binary>
    <dbus type="user">org.ckbell.Agent</dbus>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
