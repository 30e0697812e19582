<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.ckbell.Agent</id>
  <name>ckbell</name>
  <summary>CloudKit notifications on the desktop</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <developer_name>The ckbell maintainers</developer_name>
  <description>
    <p>
      ckbell follows CloudKit subscriptions and ntfy topics, shows each change as a notification,
      and opens the record on a click. It catches up after suspend, a lost connection or a restart,
      and folds a backlog into one summary.
    </p>
    <p>Its window lists what changed and the records that match now, and lets you answer and edit them.</p>
  </description>
  <url type="homepage">https://ckbell.example/</url>
  <screenshots>
    <screenshot type="default">
      <caption>The open reports of an app, with one ready to answer</caption>
      <image>https://ckbell.example/docs/images/window.png</image>
    </screenshot>
  </screenshots>
  <launchable type="desktop-id">org.ckbell.Agent.desktop</launchable>
  <translation type="gettext">ckbell</translation>
  <provides>
    <binary>ckbell</binary>
    <binary>ckbell-inbox</binary>
    <dbus type="user">org.ckbell.Agent</dbus>
  </provides>
  <requires>
    <display_length compare="ge">360</display_length>
  </requires>
  <supports>
    <control>keyboard</control>
    <control>pointing</control>
    <control>touch</control>
  </supports>
  <branding>
    <color type="primary" scheme_preference="light">#99c1f1</color>
    <color type="primary" scheme_preference="dark">#1a5fb4</color>
  </branding>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="0.4.0" date="2026-12-31"/>
    <release version="0.3.0" date="2026-12-29"/>
    <release version="0.2.0" date="2026-12-25"/>
    <release version="0.1.0" date="2026-12-25"/>
  </releases>
</component>
