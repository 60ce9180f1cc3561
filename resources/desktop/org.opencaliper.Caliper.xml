<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-opencaliper-project">
    <comment>OpenCaliper project</comment>
    <comment xml:lang="de">OpenCaliper-Projekt</comment>
    <icon name="org.opencaliper.Caliper"/>
    <glob pattern="*.caliper"/>
    <!-- SQLite's application_id, which tells a project from other databases. -->
    <magic priority="60">
      <match type="string" offset="0" value="SQLite format 3">
        <match type="big32" offset="68" value="0x4F43616C"/>
      </match>
    </magic>
  </mime-type>
</mime-info>
