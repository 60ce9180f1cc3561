#include "runtime.h"

#include <dwarf.h>

/* A signal can find a thread in a stub, and its handler can throw, take a backtrace or cancel the
 * thread. The unwinder then asks _Unwind_Find_FDE() for a table, and gets one from here that leads
 * on to the instruction that the stub stands in for. */

#define RSP 7
#define RIP 16
#define N_TABLES 16 /* for signals that interrupt an unwinder */

typedef struct __attribute__ ((packed)) {
  uint32_t common_length, common_id;
  uint8_t version;
  char augmentation[3];
  uint8_t code_alignment, data_alignment, return_column, common_data_length;

  uint32_t length, to_common;
  uint64_t start, size;
  uint8_t data_length;
  uint8_t frame_rule[4], return_rule[4];
  uint64_t original;
  uint8_t padding[7];
} Table;

typedef struct {
  uint64_t next;
  Table tables[N_TABLES];
} Scratch;

static Table *
take_table (void)
{
  char *set;

  __asm__("mov %%gs:%c1, %0" : "=r"(set) : "i"(CAL_SET_ADDRESS));
  if (!set)
    return NULL;

  Scratch *scratch = (Scratch *)(set + CAL_SET_SCRATCH);
  Table *table = &scratch->tables[scratch->next++ % N_TABLES];

  *table = (Table){
    .common_length = offsetof (Table, length) - 4,
    .version = 1,
    .augmentation = "zS", /* the next frame was interrupted, and made no call */
    .code_alignment = 1,
    .data_alignment = 0x78, /* -8 */
    .return_column = RIP,
    .length = sizeof (Table) - offsetof (Table, to_common),
    .to_common = offsetof (Table, to_common),
    .size = 1,
    .frame_rule = { DW_CFA_def_cfa, RSP },
    .return_rule = { DW_CFA_val_expression, RIP, 9, DW_OP_const8u },
  };
  return table;
}

/* The arguments are an address, and a place for three base addresses. */
void
on_unwind (Registers *registers)
{
  uint64_t pc = registers->rdi, *bases = (uint64_t *)registers->rsi, text = 0;
  int is_counting_arc = 0;
  const CalStubRow *row = find_row (pc, &text, &is_counting_arc);
  Table *table = row || is_counting_arc ? take_table () : NULL;

  registers->rax = table ? (uint64_t)table + offsetof (Table, length) : 0;
  if (!table)
    return;

  uint32_t pushed = row ? row->pushed : 8;

  bases[0] = bases[1] = 0;
  bases[2] = table->start = pc;
  table->frame_rule[2] = 0x80 | pushed;
  table->frame_rule[3] = pushed >> 7;
  if (row) {
    table->original = text + row->original;
  } else {
    table->augmentation[1] = 0;
    copy_bytes (&table->augmentation[2], (const uint8_t[]){ 1, 0x78, RIP, 0, DW_CFA_nop }, 5);
    copy_bytes (table->return_rule, (const uint8_t[]){ DW_CFA_offset | RIP, 1, 0, 0 }, 4);
  }
}
