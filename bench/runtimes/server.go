// An HTTP server that encodes, compresses and hashes a catalog for each request. It prints its port,
// and ends with its input. An argument names a file for Go's own CPU profile.
package main

import (
	"compress/gzip"
	"crypto/sha512"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"runtime/pprof"
	"sync"
)

type item struct {
	Name  string
	Price float64
}

var writers = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func catalog(w http.ResponseWriter, _ *http.Request) {
	items := make([]item, 50)
	for i := range items {
		items[i] = item{fmt.Sprintf("item %d", i), float64(i) / 7}
	}
	text, _ := json.Marshal(items)
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha512.Sum512(text)))
	writer := writers.Get().(*gzip.Writer)
	defer writers.Put(writer)
	writer.Reset(w)
	writer.Write(text)
	writer.Close()
}

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	http.HandleFunc("/", catalog)
	if len(os.Args) > 1 {
		file, err := os.Create(os.Args[1])
		if err != nil {
			log.Fatal(err)
		}
		pprof.StartCPUProfile(file)
		defer pprof.StopCPUProfile()
	}
	go http.Serve(listener, nil)
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	fmt.Scanln()
}
