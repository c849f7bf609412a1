// A Go server that holds as many MB of linked 128-byte objects as its argument says. The garbage
// collector must visit each, which is its worst case. It prints its address.
package main

import (
	"fmt"
	"log"
	"net"
	"net/http"
	_ "net/http/pprof"
	"os"
	"strconv"
)

type node struct {
	next *node
	data [15]uint64
}

var lists [1024]*node

func main() {
	megabytes, _ := strconv.Atoi(os.Args[1])
	for i := 0; i < megabytes<<13; i++ {
		lists[i%len(lists)] = &node{next: lists[i%len(lists)]}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(listener.Addr())
	log.Fatal(http.Serve(listener, nil))
}
