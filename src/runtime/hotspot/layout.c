#include "runtime/hotspot/layout.h"

#include "object/elf/symbol_table.h"

enum { MAX_ENTRIES = 8192, MAX_NAME = 128 };

struct wanted {
	size_t member;
	uint8_t size;
	uint8_t since, until; // The versions that must have it.
	const char *names;    // Those that it has had, with blanks between.
};

// clang-format off
#define IN(since, until, member, size, names) \
	{offsetof(struct vm_layout, member), size, since, until, names}
// clang-format on
#define ALWAYS(member, size, names) IN(OLDEST_JDK, NEWEST_JDK, member, size, names)
#define SINCE(version, member, size, names) IN(version, NEWEST_JDK, member, size, names)
#define UNTIL(version, member, size, names) IN(OLDEST_JDK, version, member, size, names)
#define MAYBE(member, size, names) IN(0, 0, member, size, names)

static const struct wanted wanted[] = {
	ALWAYS(major_version, 4, "Abstract_VM_Version::_vm_major_version"),
	ALWAYS(flags, 8, "JVMFlag::flags"),
	ALWAYS(flag_count, 8, "JVMFlag::numFlags"),
	ALWAYS(flag_type, 8, "JVMFlag"),
	ALWAYS(flag_name, 8, "JVMFlag::_name"),
	ALWAYS(flag_address, 8, "JVMFlag::_addr"),

	ALWAYS(code_heaps, 8, "CodeCache::_heaps"),
	ALWAYS(code_low, 8, "CodeCache::_low_bound"),
	ALWAYS(code_high, 8, "CodeCache::_high_bound"),
	ALWAYS(array_length, 4, "GrowableArrayBase::_len GenericGrowableArray::_len"),
	ALWAYS(array_items, 8, "GrowableArray<int>::_data"),
	ALWAYS(heap_memory, 8, "CodeHeap::_memory"),
	ALWAYS(heap_segment_map, 8, "CodeHeap::_segmap"),
	ALWAYS(heap_segment_shift, 4, "CodeHeap::_log2_segment_size"),
	ALWAYS(space_low, 8, "VirtualSpace::_low"),
	ALWAYS(space_high, 8, "VirtualSpace::_high"),
	ALWAYS(block_type, 8, "HeapBlock"),
	ALWAYS(block_is_used, 1, "HeapBlock::Header::_used"),
	ALWAYS(blob_name, 8, "CodeBlob::_name"),
	ALWAYS(blob_size, 4, "CodeBlob::_size"),
	ALWAYS(blob_frame_size, 4, "CodeBlob::_frame_size"),
	ALWAYS(blob_frame_complete, 4, "CodeBlob::_frame_complete_offset"),
	ALWAYS(blob_data_offset, 4, "CodeBlob::_data_offset"),
	UNTIL(22, blob_code, 8, "CodeBlob::_code_begin"),
	SINCE(23, blob_code_offset, 4, "CodeBlob::_code_offset"),
	SINCE(25, blob_mutable_data, 8, "CodeBlob::_mutable_data"),
	SINCE(25, blob_relocation_size, 4, "CodeBlob::_relocation_size"),
	ALWAYS(nmethod_method, 8, "nmethod::_method CompiledMethod::_method"),
	ALWAYS(nmethod_id, 4, "nmethod::_compile_id"),
	ALWAYS(nmethod_original_pc, 4, "nmethod::_orig_pc_offset"),
	ALWAYS(nmethod_records, 4, "nmethod::_scopes_pcs_offset"),
	UNTIL(24, nmethod_metadata, 4, "nmethod::_metadata_offset"),
	UNTIL(22, nmethod_dependencies, 4, "nmethod::_dependencies_offset"),
	UNTIL(22, nmethod_scopes, 8, "CompiledMethod::_scopes_data_begin"),
	UNTIL(22, deopt_handler, 8, "CompiledMethod::_deopt_handler_begin"),
	UNTIL(22, deopt_handle_handler, 8, "CompiledMethod::_deopt_mh_handler_begin"),
	SINCE(23, nmethod_immutable_data, 8, "nmethod::_immutable_data"),
	SINCE(23, nmethod_scopes_offset, 4, "nmethod::_scopes_data_offset"),
	SINCE(23, deopt_handler_offset, 4, "nmethod::_deopt_handler_offset"),
	SINCE(23, deopt_handle_handler_offset, 4, "nmethod::_deopt_mh_handler_offset"),
	ALWAYS(record_type, 8, "PcDesc"),
	ALWAYS(record_pc, 4, "PcDesc::_pc_offset"),
	ALWAYS(record_scope, 4, "PcDesc::_scope_decode_offset"),
	ALWAYS(interpreter, 8, "AbstractInterpreter::_code"),
	ALWAYS(queue_buffer, 8, "StubQueue::_stub_buffer"),
	ALWAYS(queue_end, 4, "StubQueue::_queue_end"),
	ALWAYS(codelet_size, 4, "InterpreterCodelet::_size"),
	ALWAYS(codelet_description, 8, "InterpreterCodelet::_description"),
	ALWAYS(call_stub_return, 8, "StubRoutines::_call_stub_return_address"),

	ALWAYS(method_const, 8, "Method::_constMethod"),
	ALWAYS(const_type, 8, "ConstMethod"),
	ALWAYS(const_pool, 8, "ConstMethod::_constants"),
	ALWAYS(const_flags, 4, "ConstMethod::_flags._flags ConstMethod::_flags"),
	ALWAYS(has_lines, 4,
	       "ConstMethodFlags::_misc_has_linenumber_table ConstMethod::_has_linenumber_table"),
	ALWAYS(const_code_size, 2, "ConstMethod::_code_size"),
	ALWAYS(const_name, 2, "ConstMethod::_name_index"),
	ALWAYS(const_words, 4, "ConstMethod::_constMethod_size"),
	ALWAYS(pool_type, 8, "ConstantPool"),
	ALWAYS(pool_class, 8, "ConstantPool::_pool_holder"),
	ALWAYS(pool_length, 4, "ConstantPool::_length"),
	SINCE(15, pool_source, 2, "ConstantPool::_source_file_name_index"),
	UNTIL(11, class_source, 2, "InstanceKlass::_source_file_name_index"),
	ALWAYS(class_name, 8, "Klass::_name"),
	ALWAYS(class_super, 8, "Klass::_super"),
	ALWAYS(class_loader, 8, "Klass::_class_loader_data"),
	ALWAYS(class_layout, 4, "Klass::_layout_helper"),
	ALWAYS(class_pool, 8, "InstanceKlass::_constants"),
	UNTIL(20, class_fields, 8, "InstanceKlass::_fields"),
	UNTIL(20, class_field_count, 2, "InstanceKlass::_java_fields_count"),
	SINCE(21, class_field_stream, 8, "InstanceKlass::_fieldinfo_stream"),
	ALWAYS(symbol_length, 2, "Symbol::_length"),
	ALWAYS(symbol_body, 1, "Symbol::_body"),

	ALWAYS(thread_class, 8,
	       "vmClasses::_klasses[static_cast<int>(vmClassID::Thread_klass_knum)] "
	       "SystemDictionary::_well_known_klasses[SystemDictionary::Thread_klass_knum]"),
	SINCE(13, thread_list, 8, "ThreadsSMRSupport::_java_thread_list"),
	SINCE(13, list_length, 4, "ThreadsList::_length"),
	SINCE(13, list_threads, 8, "ThreadsList::_threads"),
	UNTIL(12, first_thread, 8, "Threads::_thread_list"),
	UNTIL(12, next_thread, 8, "JavaThread::_next"),
	ALWAYS(thread_object, 8, "JavaThread::_threadObj"),
	MAYBE(thread_virtual, 8, "JavaThread::_vthread"),
	ALWAYS(thread_os, 8, "JavaThread::_osthread Thread::_osthread"),
	ALWAYS(os_tid, 4, "OSThread::_thread_id"),
	ALWAYS(thread_terminated, 4, "JavaThread::_terminated"),
	ALWAYS(not_terminated, 4, "JavaThread::_not_terminated"),
	ALWAYS(thread_anchor, 8, "JavaThread::_anchor"),
	ALWAYS(anchor_sp, 8, "JavaFrameAnchor::_last_Java_sp"),
	ALWAYS(anchor_fp, 8, "JavaFrameAnchor::_last_Java_fp"),

	MAYBE(thread_pending_monitor, 8,
	      "JavaThread::_current_pending_monitor Thread::_current_pending_monitor"),
	MAYBE(thread_waiting_monitor, 8,
	      "JavaThread::_current_waiting_monitor Thread::_current_waiting_monitor"),
	MAYBE(thread_owner_id, 8, "JavaThread::_monitor_owner_id JavaThread::_lock_id"),
	MAYBE(thread_stack_base, 8, "JavaThread::_stack_base Thread::_stack_base"),
	MAYBE(thread_stack_size, 8, "JavaThread::_stack_size Thread::_stack_size"),
	MAYBE(thread_lock_stack, 8, "JavaThread::_lock_stack"),
	MAYBE(lock_stack_top, 4, "LockStack::_top"),
	MAYBE(lock_stack_base, 8, "LockStack::_base[0]"),
	MAYBE(monitor_object, 8, "ObjectMonitor::_object"),
	MAYBE(monitor_owner, 8, "ObjectMonitor::_owner"),
	MAYBE(monitor_stack_locker, 8, "ObjectMonitor::_stack_locker"),

	ALWAYS(oop_base, 8,
	       "CompressedOops::_base CompressedOops::_narrow_oop._base Universe::_narrow_oop._base"),
	ALWAYS(oop_shift, 4,
	       "CompressedOops::_shift CompressedOops::_narrow_oop._shift "
	       "Universe::_narrow_oop._shift"),
	ALWAYS(class_base, 8,
	       "CompressedKlassPointers::_base CompressedKlassPointers::_narrow_klass._base "
	       "Universe::_narrow_klass._base"),
	ALWAYS(class_shift, 4,
	       "CompressedKlassPointers::_shift CompressedKlassPointers::_narrow_klass._shift "
	       "Universe::_narrow_klass._shift"),
	SINCE(24, mark_class_shift, 8, "markWord::klass_shift"),
};

static struct vm_field *field_of(struct vm_layout *layout, const struct wanted *row)
{
	return (struct vm_field *)((char *)layout + row->member);
}

// Returns NULL for a name that we have no use for.
static struct vm_field *note(struct vm_layout *layout, struct span name, uint64_t at)
{
	for (const struct wanted *row = wanted; row < wanted + ARRAY_LEN(wanted); row++) {
		struct span rest = span_of(row->names);
		for (struct span known; span_next_field(&rest, ' ', &known);) {
			if (span_equal(known, name)) {
				*field_of(layout, row) = (struct vm_field){at, row->size};
				return field_of(layout, row);
			}
		}
	}
	return NULL;
}

struct reading {
	struct heap *heap;
	const struct runtime_image *image;
	struct vm_layout *layout;
	struct buffer text;
};

static uint64_t address_of(const struct runtime_image *image, const char *symbol)
{
	uint64_t address = symbol_table_look_up(image->file, symbol);
	return address ? address + image->bias : 0;
}

// The variables that describe a table are named gHotSpotVM, then the table's kind, then `what`.
static uint64_t exported(struct reading *reading, const char *kind, const char *what)
{
	AUTO_FREE char *symbol = memory_printf("gHotSpotVM%s%s", kind, what);
	return heap_word(reading->heap, address_of(reading->image, symbol));
}

static bool add_text(struct reading *reading, uint64_t pointer)
{
	return heap_add_c_string(reading->heap, heap_word(reading->heap, pointer), MAX_NAME,
				 &reading->text);
}

static void read_fields(struct reading *reading)
{
	uint64_t entry = exported(reading, "Struct", "s"),
		 stride = exported(reading, "Struct", "EntryArrayStride"),
		 owner = exported(reading, "Struct", "EntryTypeNameOffset"),
		 name = exported(reading, "Struct", "EntryFieldNameOffset"),
		 type = exported(reading, "Struct", "EntryTypeStringOffset"),
		 is_static = exported(reading, "Struct", "EntryIsStaticOffset"),
		 offset = exported(reading, "Struct", "EntryOffsetOffset"),
		 address = exported(reading, "Struct", "EntryAddressOffset");
	for (size_t i = 0; i < MAX_ENTRIES; i++, entry += stride) {
		reading->text.len = 0;
		if (!add_text(reading, entry + owner))
			return;
		buffer_add_string(&reading->text, "::");
		add_text(reading, entry + name);
		uint64_t at = heap_number(reading->heap, entry + is_static, 4) ? address : offset;
		struct vm_field *field = note(reading->layout, buffer_span(&reading->text),
					      heap_word(reading->heap, entry + at));
		reading->text.len = 0;
		if (!field || !add_text(reading, entry + type))
			continue;
		// Some fields have changed their width over the versions.
		struct span type_name = buffer_span(&reading->text);
		if (span_is(type_name, "u2") || span_ends_with(type_name, "int16_t"))
			field->size = 2;
	}
}

// The other tables each give a number for a name.
static void read_numbers(struct reading *reading, const char *kind, const char *name_column,
			 const char *number_column, size_t size)
{
	uint64_t entry = exported(reading, kind, "s"),
		 stride = exported(reading, kind, "EntryArrayStride"),
		 name = exported(reading, kind, name_column),
		 number = exported(reading, kind, number_column);
	for (size_t i = 0; i < MAX_ENTRIES; i++, entry += stride) {
		reading->text.len = 0;
		if (!add_text(reading, entry + name))
			return;
		note(reading->layout, buffer_span(&reading->text),
		     heap_number(reading->heap, entry + number, size));
	}
}

static struct error *check(struct vm_layout *layout)
{
	// Up to Java 8 the version is HotSpot's own, which had reached 25. JVMFlag came with 11.
	if (layout->version > OLDEST_JDK && layout->version <= 25 && !layout->flags.size)
		return error_new("Java 8 and older are not among the known versions, %d to %d, so "
				 "only native frames show",
				 OLDEST_JDK, NEWEST_JDK);
	if (layout->version < OLDEST_JDK || layout->version > NEWEST_JDK)
		return error_new(
			"Java %u is not among the known versions, %d to %d, so only its native frames show",
			layout->version, OLDEST_JDK, NEWEST_JDK);
	for (const struct wanted *row = wanted; row < wanted + ARRAY_LEN(wanted); row++)
		if (!field_of(layout, row)->size && row->since <= layout->version &&
		    layout->version <= row->until)
			return error_new(
				"Java %u has an unknown layout, without %.*s, so only its native frames show",
				layout->version, (int)strcspn(row->names, " "), row->names);
	return NULL;
}

bool vm_layout_is_in(const struct elf_file *file)
{
	return symbol_table_look_up(file, "gHotSpotVMStructs") != 0;
}

struct error *vm_layout_read(struct heap *heap, const struct runtime_image *image,
			     struct vm_layout *layout)
{
	struct reading reading = {heap, image, layout};
	read_fields(&reading);
	layout->version = (unsigned)heap_number(heap, layout->major_version.at, 4);
	if (layout->version) {
		read_numbers(&reading, "Type", "EntryTypeNameOffset", "EntrySizeOffset", 8);
		read_numbers(&reading, "IntConstant", "EntryNameOffset", "EntryValueOffset", 4);
		read_numbers(&reading, "LongConstant", "EntryNameOffset", "EntryValueOffset", 8);
		layout->stub_list = address_of(image, "_ZN12StubCodeDesc5_listE");
	}
	buffer_deinit(&reading.text);
	return layout->version ? check(layout) : NULL;
}
