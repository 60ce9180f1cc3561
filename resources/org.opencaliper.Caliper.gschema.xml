<?xml version="1.0" encoding="UTF-8"?>
<schemalist gettext-domain="opencaliper">
  <schema id="org.opencaliper.Caliper" path="/org/opencaliper/Caliper/">
    <key name="window-size" type="(ii)">
      <default>(1440, 900)</default>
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
    <key name="dismissed-advice" type="as">
      <default>[]</default>
      <summary>Digests of the rule, file and function of each piece of advice that was dismissed</summary>
    </key>
    <key name="recent-projects" type="as">
      <default>[]</default>
      <summary>Paths of the projects last opened, newest first</summary>
    </key>
    <key name="open-projects" type="as">
      <default>[]</default>
      <summary>Paths of the projects in the workspace</summary>
    </key>
    <key name="approved-specifications" type="as">
      <default>[]</default>
      <summary>Hashes of the specifications that run without a question, newest first</summary>
    </key>
    <key name="trend-table-share" type="d">
      <range min="0" max="1"/>
      <default>0.36</default>
      <summary>Share of the Trend view’s height that the table takes</summary>
    </key>
    <key name="collect-form" type="a{ss}">
      <default>{}</default>
      <summary>What each field of the Collect view last held</summary>
    </key>

    <!-- The Analyze view -->
    <key name="details-share" type="d">
      <range min="0" max="1"/>
      <default>0.44</default>
      <summary>Share of the width that the side pane takes</summary>
    </key>
    <key name="timeline-share" type="d">
      <range min="0" max="1"/>
      <default>0.175</default>
      <summary>Share of the height that the timeline takes</summary>
    </key>
    <key name="disassembly-share" type="d">
      <range min="0" max="1"/>
      <default>0.42</default>
      <summary>Share of the source pane that the disassembly takes</summary>
    </key>
    <key name="compared-source-share" type="d">
      <range min="0" max="1"/>
      <default>0.45</default>
      <summary>Share of the Compare view’s height that the source takes</summary>
    </key>
    <key name="callees-share" type="d">
      <range min="0" max="1"/>
      <default>0.5</default>
      <summary>Share of the calls pane that the callees take</summary>
    </key>
    <key name="wait-details-share" type="d">
      <range min="0" max="1"/>
      <default>0.62</default>
      <summary>Share of the Waits pane that waiters and their stacks take</summary>
    </key>
    <key name="data-lines-share" type="d">
      <range min="0" max="1"/>
      <default>0.5</default>
      <summary>Share of the Data pane that the lines take</summary>
    </key>
    <key name="ranks-share" type="d">
      <range min="0" max="1"/>
      <default>0.4</default>
      <summary>Share of the Ranks pane that the list of ranks takes</summary>
    </key>
    <key name="show-details" type="b">
      <default>true</default>
      <summary>Whether the side pane is shown</summary>
    </key>
    <key name="show-timeline" type="b">
      <default>true</default>
      <summary>Whether the timeline is shown</summary>
    </key>
    <key name="show-disassembly" type="b">
      <default>true</default>
      <summary>Whether disassembly is shown beside source</summary>
    </key>
    <key name="full-names" type="b">
      <default>false</default>
      <summary>Whether tables show C++ and Rust names whole</summary>
    </key>
    <key name="fold-recursion" type="b">
      <default>false</default>
      <summary>Whether the call tree and the flame graph fold recursion</summary>
    </key>
    <key name="flame-root-on-top" type="b">
      <default>false</default>
      <summary>Whether the flame graph hangs from the top</summary>
    </key>
    <key name="import-source" type="b">
      <default>false</default>
      <summary>Whether an import keeps a copy of the source files that it names</summary>
    </key>
    <key name="editor-command" type="s">
      <default>''</default>
      <summary>Opens file %f at line %l; empty for the desktop’s text editor</summary>
    </key>
    <key name="symbol-server" type="s">
      <default>""</default>
      <summary>The debuginfod servers that Fetch Symbols last asked</summary>
    </key>
  </schema>
</schemalist>
