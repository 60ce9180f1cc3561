<?xml version="1.0" encoding="UTF-8"?>
<schemalist gettext-domain="opencaliper">
  <schema id="org.opencaliper.Caliper" path="/org/opencaliper/Caliper/">
    <key name="window-size" type="(ii)">
      <default>(1280, 800)</default>
      <summary>Width and height of the window</summary>
    </key>
    <key name="window-maximized" type="b">
      <default>false</default>
      <summary>Whether the window is maximized</summary>
    </key>
    <key name="color-scheme" type="s">
      <choices>
        <choice value="system"/>
        <choice value="light"/>
        <choice value="dark"/>
      </choices>
      <default>'system'</default>
      <summary>Light or dark, or as the desktop prefers</summary>
    </key>
    <key name="layout" type="a(sibsas)">
      <default>[]</default>
      <summary>For each area: its name, size, whether it is folded, its front view and its views</summary>
    </key>
    <key name="recent-projects" type="as">
      <default>[]</default>
      <summary>Paths of the projects last opened, newest first</summary>
    </key>
    <key name="collect-form" type="a{ss}">
      <default>{}</default>
      <summary>What each field of the Collect view last held</summary>
    </key>

    <!-- The Analyze view -->
  </schema>
</schemalist>
