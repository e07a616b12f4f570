package app

import "sync"

// minHeap makes the garbage collector run less often while the heap is small. A server would otherwise collect every few
// requests. Its pages are never touched, so it takes no memory itself.
var minHeap = sync.OnceValue(func() []byte { return make([]byte, 24<<20) })
