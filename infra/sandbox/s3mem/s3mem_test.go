package s3mem_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/infra/sandbox/s3mem"
)

type fixture struct {
	*s3.Client
	t     *testing.T
	store *s3mem.Store
}

// open uses an https endpoint, which it never dials, so that the SDK sends aws-chunked bodies.
func open(t *testing.T, cfg s3mem.Config) fixture {
	cfg.Account, cfg.Buckets = "111111111111", []string{"b"}
	store := s3mem.New(cfg)
	return fixture{s3.New(s3.Options{Region: "us-east-1", BaseEndpoint: aws.String("https://127.0.0.1"), HTTPClient: store,
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenSupported,
		Credentials:                credentials.NewStaticCredentialsProvider("a", "b", "")}), t, store}
}

func code(err error) string {
	if e, ok := errors.AsType[smithy.APIError](err); ok {
		return e.ErrorCode()
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

func (f fixture) put(key, body string, in s3.PutObjectInput) (*s3.PutObjectOutput, string) {
	in.Bucket, in.Key, in.Body = new("b"), &key, strings.NewReader(body)
	out, err := f.PutObject(f.t.Context(), &in)
	return out, code(err)
}

func (f fixture) delete(key string, match *string) string {
	_, err := f.DeleteObject(f.t.Context(), &s3.DeleteObjectInput{Bucket: new("b"), Key: &key, IfMatch: match})
	return code(err)
}

func TestConditions(t *testing.T) {
	f := open(t, s3mem.Config{Conflict: func(_, key string) bool { return key == "raced" }})
	try := func(key string, in s3.PutObjectInput) string { _, code := f.put(key, "new", in); return code }
	first, _ := f.put("k", "old", s3.PutObjectInput{})
	absent, same := s3.PutObjectInput{IfNoneMatch: new("*")}, s3.PutObjectInput{IfMatch: first.ETag}

	assert.Equal(t, "PreconditionFailed", try("k", absent))
	assert.Equal(t, "NoSuchKey", try("other", same))
	assert.Equal(t, "ConditionalRequestConflict", try("raced", absent))
	assert.Equal(t, "NotImplemented", try("k", s3.PutObjectInput{IfMatch: new("*")}))
	assert.Equal(t, "AccessDenied", try("k", s3.PutObjectInput{ExpectedBucketOwner: new("222222222222")}))
	assert.Equal(t, "BadDigest", try("k", s3.PutObjectInput{ChecksumCRC32: new("AAAAAA==")}))
	assert.Equal(t, "MetadataTooLarge", try("k", s3.PutObjectInput{Metadata: map[string]string{"a": strings.Repeat("x", 2048)}}))
	assert.Empty(t, try("k", same))
	assert.Equal(t, "PreconditionFailed", try("k", same))
	assert.Equal(t, "PreconditionFailed", f.delete("k", first.ETag))
	assert.Empty(t, f.delete("k", new("*")))
	assert.Equal(t, "NoSuchKey", try("k", same), "a delete marker is no object")

	var winners atomic.Int32
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() {
			if try("k", absent) == "" {
				winners.Add(1)
			}
		})
	}
	wg.Wait()
	assert.EqualValues(t, 1, winners.Load())
}

func TestVersionsAndEvents(t *testing.T) {
	var created []s3mem.Created
	f := open(t, s3mem.Config{OnCreate: func(e s3mem.Created) { created = append(created, e) }})
	first, _ := f.put("a b+c", "0123456789", s3.PutObjectInput{Metadata: map[string]string{"no-rollback": "true"}})
	f.put("a b+c", "second", s3.PutObjectInput{})
	f.delete("a b+c", nil)

	in := s3.GetObjectInput{Bucket: new("b"), Key: new("a b+c"), Range: new("bytes=2-4")}
	_, err := f.GetObject(t.Context(), &in)
	assert.Equal(t, "NoSuchKey", code(err))
	in.VersionId = first.VersionId
	got, err := f.GetObject(t.Context(), &in)
	require.NoError(t, err)
	body, _ := io.ReadAll(got.Body)
	assert.Equal(t, "234", string(body))
	assert.Equal(t, map[string]string{"no-rollback": "true"}, got.Metadata)

	require.Len(t, created, 2)
	assert.Equal(t, *first.VersionId, created[0].Object.VersionID)
	assert.Less(t, created[0].Object.Sequencer, created[1].Object.Sequencer)
}

func TestListsPageAtAnySize(t *testing.T) {
	f := open(t, s3mem.Config{})
	for _, key := range strings.Fields("p/a p/a p/d/1 p/d/2 p/e/1 p/gone p/z q") {
		f.put(key, key, s3.PutObjectInput{})
	}
	f.delete("p/gone", nil)
	for size := int32(1); size <= 8; size++ {
		var current, versions []string
		objects := s3.NewListObjectsV2Paginator(f, &s3.ListObjectsV2Input{Bucket: new("b"), Prefix: new("p/"), Delimiter: new("/"), MaxKeys: &size})
		for objects.HasMorePages() {
			page, err := objects.NextPage(t.Context())
			require.NoError(t, err)
			assert.LessOrEqual(t, *page.KeyCount, size)
			for _, o := range page.Contents {
				current = append(current, *o.Key)
			}
			for _, p := range page.CommonPrefixes {
				current = append(current, *p.Prefix)
			}
		}
		assert.ElementsMatch(t, strings.Fields("p/a p/d/ p/e/ p/z"), current)

		all := s3.NewListObjectVersionsPaginator(f, &s3.ListObjectVersionsInput{Bucket: new("b"), Prefix: new("p/"), MaxKeys: &size})
		for all.HasMorePages() {
			page, err := all.NextPage(t.Context())
			require.NoError(t, err)
			for _, v := range page.Versions {
				versions = append(versions, *v.Key+map[bool]string{false: "(old)"}[*v.IsLatest])
			}
		}
		assert.Equal(t, strings.Fields("p/a p/a(old) p/d/1 p/d/2 p/e/1 p/gone(old) p/z"), versions)
	}
}

func TestAPresignedURLExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t, s3mem.Config{})
		signed, err := s3.NewPresignClient(f.Client).PresignPutObject(t.Context(), &s3.PutObjectInput{Bucket: new("b"), Key: new("k")}, s3.WithPresignExpires(time.Minute))
		require.NoError(t, err)
		for _, want := range []int{http.StatusOK, http.StatusForbidden} {
			w := httptest.NewRecorder()
			f.store.ServeHTTP(w, httptest.NewRequest(http.MethodPut, signed.URL, strings.NewReader("answer")))
			assert.Equal(t, want, w.Code, w.Body.String())
			time.Sleep(2 * time.Minute)
		}
		assert.Len(t, f.store.Versions("b", ""), 1)
	})
}
