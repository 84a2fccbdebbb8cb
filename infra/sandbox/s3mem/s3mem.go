// Package s3mem is a strict in-memory S3 for a fixed set of versioned buckets.
//
// It answers 501 to what it does not know. It opens no socket and never waits, so it runs under testing/synctest.
package s3mem

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Config describes the buckets.
type Config struct {
	// Account owns the buckets. It is checked against ExpectedBucketOwner.
	Account string
	Buckets []string
	// OnCreate, if set, is called after each new object, outside the store's lock and before the reply.
	OnCreate func(Created)
	// Conflict, if set, is asked before each conditional write. True answers 409 ConditionalRequestConflict,
	// as AWS does when writes overlap. Here they are atomic, so it never happens unasked.
	Conflict func(bucket, key string) bool
}

// Created is the detail of the EventBridge event "Object Created", and marshals to it.
type Created struct {
	Version string `json:"version"`
	Bucket  struct {
		Name string `json:"name"`
	} `json:"bucket"`
	Object struct {
		Key       string `json:"key"`
		Size      int    `json:"size"`
		ETag      string `json:"etag"`
		VersionID string `json:"version-id"`
		Sequencer string `json:"sequencer"`
	} `json:"object"`
	RequestID string `json:"request-id"`
	Requester string `json:"requester"`
	SourceIP  string `json:"source-ip-address"`
	Reason    string `json:"reason"`
}

// Object is one version of an object. It never changes once stored.
type Object struct {
	Key, VersionID string
	// ETag has no quotes.
	ETag string
	Body []byte
	// Modified is in whole seconds, as in AWS.
	Modified     time.Time
	DeleteMarker bool
	// Sequence orders all writes to the store.
	Sequence int

	header   http.Header
	checksum [2]string // header name and value
}

type bucket struct {
	name     string
	keys     []string             // sorted
	versions map[string][]*Object // oldest first
}

// Store holds the buckets. It serves the S3 API, path-style or virtual-hosted.
type Store struct {
	cfg     Config
	buckets map[string]*bucket

	mu       sync.Mutex
	sequence int
	uploads  map[string]*upload
}

// New returns a store of empty buckets.
func New(cfg Config) *Store {
	s := &Store{cfg: cfg, buckets: map[string]*bucket{}, uploads: map[string]*upload{}}
	for _, name := range cfg.Buckets {
		s.buckets[name] = &bucket{name: name, versions: map[string][]*Object{}}
	}
	return s
}

// Has reports whether the bucket is one of the store's.
func (s *Store) Has(bucket string) bool { return s.buckets[bucket] != nil }

// Get returns a version of an object, or the current one for "", without a request.
func (s *Store) Get(bucket, key, versionID string) (Object, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b := s.buckets[bucket]; b != nil {
		if o := b.version(key, versionID); o != nil && !o.DeleteMarker {
			return *o, true
		}
	}
	return Object{}, false
}

// Versions returns every version and delete marker under a prefix, in the order in which they were written.
func (s *Store) Versions(bucket, prefix string) []Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	var out []Object
	if b := s.buckets[bucket]; b != nil {
		for _, key := range b.under(prefix) {
			for _, o := range b.versions[key] {
				out = append(out, *o)
			}
		}
	}
	slices.SortFunc(out, func(a, b Object) int { return cmp.Compare(a.Sequence, b.Sequence) })
	return out
}

func (b *bucket) under(prefix string) []string {
	from, _ := slices.BinarySearch(b.keys, prefix)
	to := from
	for to < len(b.keys) && strings.HasPrefix(b.keys[to], prefix) {
		to++
	}
	return b.keys[from:to]
}

// version may return a delete marker.
func (b *bucket) version(key, id string) *Object {
	for _, o := range slices.Backward(b.versions[key]) {
		if id == "" || o.VersionID == id {
			return o
		}
	}
	return nil
}

// nextID returns an id that looks like AWS's and says nothing of order, yet is the same in a replay on a
// virtual clock. The time keeps apart the run ids, and so the generated names, of sandboxes that share an account.
func (s *Store) nextID() string {
	s.sequence++
	sum := sha256.Sum256(fmt.Append(nil, s.sequence, time.Now().UnixNano()))
	return strings.ReplaceAll(base64.RawURLEncoding.EncodeToString(sum[:24]), "-", ".")
}

func (s *Store) add(b *bucket, o *Object) {
	o.VersionID = s.nextID()
	o.Sequence, o.Modified = s.sequence, time.Now().UTC().Truncate(time.Second)
	if at, found := slices.BinarySearch(b.keys, o.Key); !found {
		b.keys = slices.Insert(b.keys, at, o.Key)
	}
	b.versions[o.Key] = append(b.versions[o.Key], o)
}

func (b *bucket) remove(o *Object) {
	left := slices.DeleteFunc(b.versions[o.Key], func(v *Object) bool { return v == o })
	if b.versions[o.Key] = left; len(left) == 0 {
		at, _ := slices.BinarySearch(b.keys, o.Key)
		b.keys = slices.Delete(b.keys, at, at+1)
		delete(b.versions, o.Key)
	}
}

func (s *Store) announce(b *bucket, o *Object, reason string) {
	if s.cfg.OnCreate == nil {
		return
	}
	e := Created{Version: "0", RequestID: fmt.Sprintf("R%015d", o.Sequence), Requester: s.cfg.Account, SourceIP: "127.0.0.1", Reason: reason}
	e.Bucket.Name = b.name
	e.Object.Key, e.Object.Size, e.Object.ETag = o.Key, len(o.Body), o.ETag
	e.Object.VersionID, e.Object.Sequencer = o.VersionID, fmt.Sprintf("%018X", o.Sequence)
	s.cfg.OnCreate(e)
}
