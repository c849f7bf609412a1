// runtime/hotspot/layout.h: where one build of HotSpot keeps what we read. It says so itself, in
// gHotSpotVMStructs and the tables beside it.
#pragma once

#include "runtime/heap.h"
#include "runtime/runtime.h"

enum { OLDEST_JDK = 11, NEWEST_JDK = 25 };

struct vm_field {
	uint64_t at; // An offset, the address of a static field, the size of a type, or a constant.
	uint8_t size; // In bytes. It is 0 if this build has no such field.
};

struct vm_layout {
	unsigned version;
	uint64_t stub_list; // The address of StubCodeDesc::_list, or 0 in a stripped build.

	struct vm_field major_version, flags, flag_count, flag_type, flag_name, flag_address;

	struct vm_field code_heaps, code_low, code_high, array_length, array_items;
	struct vm_field heap_memory, heap_segment_map, heap_segment_shift, space_low, space_high;
	struct vm_field block_type, block_is_used;
	struct vm_field blob_name, blob_size, blob_frame_size, blob_frame_complete;
	struct vm_field blob_code, blob_code_offset, blob_data_offset;
	struct vm_field blob_mutable_data, blob_relocation_size;
	struct vm_field nmethod_method, nmethod_id, nmethod_original_pc, nmethod_immutable_data;
	struct vm_field nmethod_metadata, nmethod_records, nmethod_dependencies;
	struct vm_field nmethod_scopes, nmethod_scopes_offset;
	struct vm_field deopt_handler, deopt_handle_handler;
	struct vm_field deopt_handler_offset, deopt_handle_handler_offset;
	struct vm_field record_type, record_pc, record_scope;
	struct vm_field interpreter, queue_buffer, queue_end, codelet_size, codelet_description;
	struct vm_field call_stub_return;

	struct vm_field method_const, const_type, const_pool, const_flags, has_lines;
	struct vm_field const_code_size, const_name, const_words;
	struct vm_field pool_type, pool_class, pool_length, pool_source;
	struct vm_field class_name, class_source, class_super, class_loader, class_layout;
	struct vm_field class_pool, class_fields, class_field_count, class_field_stream;
	struct vm_field symbol_length, symbol_body;

	struct vm_field thread_class, thread_list, list_length, list_threads;
	struct vm_field first_thread, next_thread;
	struct vm_field thread_object, thread_virtual, thread_os, os_tid;
	struct vm_field thread_terminated, not_terminated;
	struct vm_field thread_anchor, anchor_sp, anchor_fp;

	struct vm_field thread_pending_monitor, thread_waiting_monitor, thread_owner_id;
	struct vm_field thread_stack_base, thread_stack_size;
	struct vm_field thread_lock_stack, lock_stack_top, lock_stack_base;
	struct vm_field monitor_object, monitor_owner, monitor_stack_locker;

	struct vm_field oop_base, oop_shift, class_base, class_shift, mark_class_shift;
};

// Whether the file exports the tables.
bool vm_layout_is_in(const struct elf_file *file);

// The tables are filled in as the JVM starts. Until then there is no error, and the version is 0.
struct error *vm_layout_read(struct heap *heap, const struct runtime_image *image,
			     struct vm_layout *layout);
