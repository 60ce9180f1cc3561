# "./dev translations" keeps the template and the catalogues up to date.
i18n.gettext(meson.project_name())
