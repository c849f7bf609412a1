// Wordcount finds the commonest words of a made-up text, and writes a CPU profile of doing so.
// It has one needless cost, for the profile to reveal.
//
//	go build -trimpath -o wordcount examples/wordcount/main.go && ./wordcount cpu.pb.gz
package main

import (
	"context"
	"fmt"
	"log"
	"math/rand"
	"os"
	"regexp"
	"runtime/pprof"
	"sort"
	"strings"
)

func inventText(lineCount int) []string {
	random := rand.New(rand.NewSource(1))
	words := rand.NewZipf(random, 1.1, 1, 1000000)
	lines := make([]string, lineCount)
	for i := range lines {
		var line strings.Builder
		for n := 0; n < 12; n++ {
			fmt.Fprintf(&line, "Word%x, ", words.Uint64())
		}
		lines[i] = line.String()
	}
	return lines
}

func splitWords(line string) []string {
	// The needless cost: this is compiled again for every line.
	word := regexp.MustCompile(`[\p{Ll}\d]+`)
	return word.FindAllString(strings.ToLower(line), -1)
}

func countWords(lines []string) map[string]int {
	counts := map[string]int{}
	for _, line := range lines {
		for _, word := range splitWords(line) {
			counts[word]++
		}
	}
	return counts
}

func rankWords(counts map[string]int) []string {
	words := make([]string, 0, len(counts))
	for word := range counts {
		words = append(words, word)
	}
	sort.Slice(words, func(i, j int) bool { return counts[words[i]] > counts[words[j]] })
	return words
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: wordcount PROFILE")
	}
	file, err := os.Create(os.Args[1])
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		log.Fatal(err)
	}
	defer pprof.StopCPUProfile()

	// Labels let -tags and -tagfocus tell the phases apart.
	phase := func(name string) {
		labels := pprof.Labels("phase", name)
		pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), labels))
	}
	phase("invent")
	lines := inventText(100000)
	phase("count")
	counts := countWords(lines)
	phase("rank")
	fmt.Println(rankWords(counts)[:5])
}
