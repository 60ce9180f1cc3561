#include "collect/waits/sockets.h"

#include "collect/poller.h"
#include "collect/proc.h"
#include "pmu-event.h"

#include <arpa/inet.h>
#include <sys/xattr.h>

/* A table can take milliseconds to read. That may use a fiftieth of a core, and this much more.
 */
#define PATIENCE 50
#define HEAD_START (50 * CAL_MILLISECOND)

#define MOST_REMEMBERED 65536
#define FIRST_EPHEMERAL_PORT 32768

struct CalSockets {
  GHashTable *names; /* by inode; NULL for a socket that has none */
  gint64 paid_until;
};

CalSockets *
cal_sockets_new (void)
{
  CalSockets *self = g_new0 (CalSockets, 1);

  self->names = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  return self;
}

void
cal_sockets_free (CalSockets *self)
{
  g_hash_table_unref (self->names);
  g_free (self);
}

/* The text is the address, as 32-bit words in hexadecimal, a colon and the port. */
static char *
format_endpoint (const char *text, guint *port)
{
  gsize length = strcspn (text, ":");
  char address[INET6_ADDRSTRLEN] = "";
  struct in6_addr words = { 0 };

  for (gsize i = 0; i < MIN (length / 8, G_N_ELEMENTS (words.s6_addr32)); i++) {
    g_autofree char *word = g_strndup (text + 8 * i, 8);

    words.s6_addr32[i] = g_ascii_strtoull (word, NULL, 16);
  }
  *port = text[length] ? g_ascii_strtoull (text + length + 1, NULL, 16) : 0;
  inet_ntop (length > 8 ? AF_INET6 : AF_INET, &words, address, sizeof address);
  return g_strdup_printf (length > 8 ? "[%s]:%u" : "%s:%u", address, *port);
}

/* A connection is named by its server's end, so that all those to one service are one object. */
static char *
name_connection (const char *protocol, const char *local_text, const char *remote_text)
{
  guint local_port, remote_port;
  g_autofree char *local = format_endpoint (local_text, &local_port);
  g_autofree char *remote = format_endpoint (remote_text, &remote_port);
  gboolean is_server = remote_port >= FIRST_EPHEMERAL_PORT && local_port < FIRST_EPHEMERAL_PORT;

  if (remote_port == 0)
    return g_strdup_printf ("%s listening on %s", protocol, local);
  return g_strdup_printf ("%s %s %s", protocol, is_server ? "on" : "to",
                          is_server ? local : remote);
}

static void
read_table (CalSockets *self, int tid, const char *table, const char *protocol)
{
  static const char internet_row[] = "^ *\\d+: (\\w+:\\w+) (\\w+:\\w+)(?: +\\S+){6} +(\\d+)";
  static const char unix_row[] = "^\\w+:( \\w+){5} +(\\d+) (.+)$";
  gboolean is_unix = g_str_equal (table, "unix");
  g_autofree char *text = cal_proc_text ("/proc/%d/net/%s", tid, table);
  g_autoptr (GRegex) row
      = g_regex_new (is_unix ? unix_row : internet_row, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  for (g_regex_match (row, text ? text : "", 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL)) {
    g_auto (GStrv) fields = g_match_info_fetch_all (match);

    g_hash_table_insert (self->names,
                         GSIZE_TO_POINTER (g_ascii_strtoull (fields[is_unix ? 2 : 3], NULL, 10)),
                         is_unix ? g_strconcat ("unix ", fields[3], NULL)
                                 : name_connection (protocol, fields[1], fields[2]));
  }
}

char *
cal_sockets_describe (CalSockets *self, int tid, const char *link, guint64 inode)
{
  static const struct {
    const char *kernel_name, *table, *protocol;
  } families[] = {
    { "TCP", "tcp", "tcp" },    { "TCPv6", "tcp6", "tcp" }, { "UDP", "udp", "udp" },
    { "UDPv6", "udp6", "udp" }, { "UNIX", "unix", "unix" }, { "UNIX-STREAM", "unix", "unix" },
  };
  gint64 now = cal_pmu_now (), effort = cal_poller_effort ();
  char kernel_name[32] = "";
  gpointer name;

  if (g_hash_table_lookup_extended (self->names, GSIZE_TO_POINTER (inode), NULL, &name))
    return g_strdup (name);
  getxattr (link, "system.sockprotoname", kernel_name, sizeof kernel_name - 1);
  for (guint i = 0; i < G_N_ELEMENTS (families); i++) {
    if (!g_str_equal (kernel_name, families[i].kernel_name))
      continue;
    if (self->paid_until > now + PATIENCE * HEAD_START)
      return g_strdup (families[i].protocol);

    if (g_hash_table_size (self->names) > MOST_REMEMBERED)
      g_hash_table_remove_all (self->names);
    g_hash_table_insert (self->names, GSIZE_TO_POINTER (inode), NULL);
    read_table (self, tid, families[i].table, families[i].protocol);
    self->paid_until = MAX (self->paid_until, now) + PATIENCE * (cal_poller_effort () - effort);
  }
  return g_strdup (g_hash_table_lookup (self->names, GSIZE_TO_POINTER (inode)));
}
