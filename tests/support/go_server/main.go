// A server with Go's own profiling pages, and something to see in each profile.
//
// It listens on loopback, or on the Unix socket that its argument names, and prints the address.
// It ends when its standard input does. It uses the processor only while that is being profiled.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	_ "net/http/pprof"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

var (
	hoarded  [][]byte
	checksum uint64
)

func mix(x uint64) uint64 {
	return x*6364136223846793005 + x>>7
}

//go:noinline
func spin(stop *atomic.Bool) {
	x := uint64(1)
	for !stop.Load() {
		for i := 0; i < 1000; i++ {
			x = mix(x)
		}
	}
	atomic.StoreUint64(&checksum, x)
}

//go:noinline
func hoard() {
	for i := range hoarded {
		hoarded[i] = make([]byte, 1<<20)
	}
}

//go:noinline
func park(started *sync.WaitGroup, never chan bool) {
	started.Done()
	<-never
}

//go:noinline
func awaitTimer() {
	<-time.After(20 * time.Millisecond)
}

//go:noinline
func contend(lock *sync.Mutex, done *sync.WaitGroup) {
	lock.Lock()
	time.Sleep(5 * time.Millisecond)
	lock.Unlock()
	done.Done()
}

func fillProfiles() {
	runtime.MemProfileRate = 1
	runtime.SetBlockProfileRate(1)
	runtime.SetMutexProfileFraction(1)
	hoarded = make([][]byte, 8)
	hoard()
	awaitTimer()

	var lock sync.Mutex
	var group sync.WaitGroup
	for i := 0; i < 5; i++ {
		group.Add(2)
		go park(&group, make(chan bool))
		go contend(&lock, &group)
	}
	group.Wait()
	runtime.GC()
	runtime.GC()
}

func serve(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/debug/pprof/profile" {
		var stop atomic.Bool
		go spin(&stop)
		defer stop.Store(true)
	}
	http.DefaultServeMux.ServeHTTP(w, r)
}

func main() {
	network, address := "tcp", "127.0.0.1:0"
	if len(os.Args) > 1 {
		network, address = "unix", os.Args[1]
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		log.Fatal(err)
	}
	fillProfiles()
	go func() { log.Fatal(http.Serve(listener, http.HandlerFunc(serve))) }()
	fmt.Println(listener.Addr())
	io.Copy(io.Discard, os.Stdin)
}
