#include "transform/idle.h"

#include "base/buffer.h"
#include "codec/regex.h"
#include "model/labels.h"

// Each row matches whole frames of a blocked stack, folded with the root first. A frame without a
// name is "?". The last frame of a row must do nothing but wait. When in doubt, a wait is not idle.
static const char *const waits_for_work[] = {
	// Event loops
	"uv__io_poll;(epoll_p?wait|syscall)",
	"(epoll_dispatch|event_base_loop;[^;]*|ev_run(;[^;]*)?);epoll_p?wait",
	"g_main_(context_iterate[^;]*|loop_run)(;[^;]*){0,3};_*(GI___)?p?poll",
	"(aeProcessEvents|aeMain)(;[^;]*){0,2};epoll_wait",
	"ngx_process_events_and_timers;[^;]*;epoll_wait",
	"ngx_master_process_cycle;[^;]*sigsuspend",
	"tokio::runtime::scheduler::[^;]*::park(_timeout|_internal)?",
	"rayon_core::sleep::Sleep::sleep",
	"gomp_thread_start;gomp_[^;]*barrier_wait[^;]*",
	// Postgres: the main loops, and a backend between two commands
	"PostmasterMain;(ServerLoop|\\?);(_*select|WaitEventSetWait)",
	"(BackgroundWriter|Checkpointer|WalWriter|ApplyLauncher|AutoVacLauncher|PgArchiver)Main;"
	"WaitLatch",
	"(StartAutoVacLauncher;\\?;WaitLatch|SysLoggerMain;WaitEventSetWait)",
	"PostgresMain(;ReadCommand;SocketBackend|;\\?)?;pq_getbyte(;[^;]*)?;secure_read;"
	"WaitEventSetWait",
	// Node: libuv's pool, V8's helpers, and the thread that starts the inspector
	"start_thread;worker;uv_cond_wait",
	"node::[^;]*PlatformWorkerThread(;[^;]*(BlockingPop|ConditionVariable)[^;]*)*;uv_cond_wait",
	"node::inspector::[^;]*StartIoThreadMain;uv_sem_wait",
	// Java: pools, timers and selectors, then the JVM's own threads
	"java\\.util\\.concurrent\\.(ThreadPoolExecutor\\.getTask|ForkJoinPool\\.awaitWork|"
	"DelayScheduler\\.loop)(;[^;]*)*;jdk\\.internal\\.misc\\.Unsafe\\.park",
	"java\\.util\\.TimerThread\\.mainLoop;java\\.lang\\.Object\\.wait",
	"(sun\\.net\\.httpserver\\.ServerImpl\\$Dispatcher\\.run|"
	"jdk\\.internal\\.net\\.http\\.HttpClientImpl\\$SelectorManager\\.run|"
	"io\\.netty\\.channel\\.nio\\.Nio(EventLoop|IoHandler)\\.select|"
	"org\\.apache\\.tomcat\\.util\\.net\\.NioEndpoint\\$Poller\\.run|"
	"org\\.eclipse\\.jetty\\.io\\.ManagedSelector\\.nioSelect|"
	"sun\\.nio\\.ch\\.(EPollPoller\\.poll|EPollPort\\$EventHandlerTask\\.poll))"
	"(;[^;]*[sS]elect[^;]*)*;sun\\.nio\\.ch\\.EPoll\\.wait",
	"io\\.netty\\.channel\\.epoll\\.Native\\.epollWait",
	"org\\.eclipse\\.jetty\\.util\\.thread\\.QueuedThreadPool\\$Runner\\.idleJobPoll",
	"java\\.lang\\.ref\\.Reference\\.waitForReferencePendingList",
	"(java\\.lang\\.ref\\.Finalizer\\$FinalizerThread|jdk\\.internal\\.ref\\.CleanerImpl)\\.run;"
	"java\\.lang\\.ref\\.(Native)?ReferenceQueue\\.remove",
	"java\\.lang\\.VirtualThread\\.takeVirtualThreadListToUnblock",
	"(jni_DestroyJavaVM(_inner)?;Threads::destroy_vm|CompileQueue::get|"
	"VMThread::(loop|wait_for_operation)|WatcherThread::sleep|GCTaskManager::get_task|"
	"(Service|Notification|MonitorDeflation|CodeCacheSweeper)Thread::\\w+_entry|"
	"NMethodSweeper::sweeper_loop|G1ServiceThread::\\w+|"
	"G1(ConcurrentMark|YoungRemSetSampling|(Primary|Secondary)?ConcurrentRefine)Thread::"
	"(run_service|wait_for_\\w+|sleep_before_next_cycle));Monitor::wait(_without_safepoint_check)?",
	"(WorkerThread::run|GangWorker::(loop|run)|WorkerTaskDispatcher::worker_run_task|"
	"SemaphoreGangTaskDispatcher::worker_wait_for_task|"
	"G1ConcurrentRefineThread::(run_service|wait_for_completed_buffers));PosixSemaphore::wait",
	"signal_thread_entry;(os::signal_wait|check_pending_signals)",
	"JLI_Launch(;[^;]*){1,3};_*pthread_(join|clockjoin_ex)",
	// Go: threads without a goroutine, the runtime's helpers, and servers between requests
	"runtime\\.(findRunnable|gcstopm|startlockedm|exitsyscall0|exitsyscallNoP);runtime\\.stopm",
	"runtime\\.schedule;runtime\\.stoplockedm",
	"runtime\\.findRunnable;runtime\\.netpoll",
	"runtime\\.mstart1;runtime\\.(sysmon|templateThread)",
	"runtime\\.(forcegchelper|bgsweep|bgscavenge|gcBgMarkWorker|runfinq|runFinalizers|runCleanups|"
	"updateMaxProcsGoroutine)(;runtime\\.\\(\\*(scavengerState\\)\\.park|cleanupQueue\\)\\.dequeue))?"
	"(;runtime\\.goparkunlock)?;runtime\\.gopark",
	"runtime\\.ensureSigM\\.func1;runtime\\.selectgo",
	"os/signal\\.loop;os/signal\\.signal_recv",
	"runtime\\.unique_runtime_registerUniqueMapCleanup[^;]*;runtime\\.chanrecv1",
	"internal/poll\\.\\(\\*FD\\)\\.Accept;internal/poll\\.\\(\\*pollDesc\\)\\.waitRead",
	"net/http\\.\\(\\*conn\\)\\.serve;bufio\\.\\(\\*Reader\\)\\.Peek",
	"net/http\\.\\(\\*connReader\\)\\.backgroundRead",
	"net/http\\.\\(\\*persistConn\\)\\.writeLoop;runtime\\.selectgo",
	"database/sql\\.\\(\\*DB\\)\\.connection(Opener|Cleaner);runtime\\.selectgo",
	// Python
	"asyncio\\.base_events:BaseEventLoop\\._run_once;selectors:[^;]*select",
	"socketserver:BaseServer\\.serve_forever;selectors:[^;]*select",
	"concurrent\\.futures\\.thread:_worker(;[^;:]*)*;[^;:]*sem_(clock|timed)?wait[^;:]*",
	"concurrent\\.futures\\.process:_process_worker;multiprocessing\\.queues:Queue\\.get",
	"multiprocessing\\.pool:worker;multiprocessing\\.queues:SimpleQueue\\.get",
	"gunicorn\\.(arbiter:Arbiter\\.sleep|workers\\.sync:SyncWorker\\.wait)",
};

static struct regex *compile_table(void)
{
	CLEANUP(buffer_deinit) struct buffer pattern = {0};
	for (size_t i = 0; i < ARRAY_LEN(waits_for_work); i++)
		buffer_printf(&pattern, "%s;(?:%s);", i ? "|" : "", waits_for_work[i]);
	struct regex *regex;
	if (regex_compile(buffer_span(&pattern), &regex))
		abort();
	return regex;
}

static void fold(const struct profile *profile, const struct sample *sample, struct buffer *out)
{
	out->len = 0;
	buffer_add_char(out, ';');
	for (size_t depth = sample->depth; depth-- > 0;) {
		const struct location *location =
			&profile->locations.items[profile_stack(profile, sample)[depth]];
		if (!location->line_count)
			buffer_add_string(out, "?;");
		for (size_t i = location->line_count; i-- > 0;) {
			uint32_t function = profile_lines(profile, location)[i].function;
			buffer_add(out,
				   profile_text(profile, profile->functions.items[function].name));
			buffer_add_char(out, ';');
		}
	}
}

void idle_add_labels(struct profile *profile)
{
	if (!profile->lacks_idle_labels)
		return;
	profile->lacks_idle_labels = false;
	struct label idle = {profile_intern(profile, SPAN("idle")),
			     profile_intern(profile, SPAN("true"))};
	str_id state = profile_intern(profile, SPAN("state"));
	str_id running = strtab_find(profile->strings, SPAN("running"));
	str_id runnable = strtab_find(profile->strings, SPAN("runnable"));
	CLEANUP(regex_destroyp) struct regex *table = compile_table();
	CLEANUP(buffer_deinit) struct buffer folded = {0};
	CLEANUP(vec_deinit) label_vec more = {0};
	vec_for_each (sample, &profile->samples) {
		struct label_list labels = labels_of(profile, sample->label_set);
		const struct label *found = labels_find_text(labels, state);
		if (!found || found->text == running || found->text == runnable ||
		    labels_find_text(labels, idle.key))
			continue;
		fold(profile, sample, &folded);
		if (!regex_search(table, buffer_span(&folded)))
			continue;
		more.len = 0;
		vec_append(&more, labels.items, labels.len);
		vec_push(&more, idle);
		sample->label_set = labels_intern(profile, more.items, more.len);
	}
}
