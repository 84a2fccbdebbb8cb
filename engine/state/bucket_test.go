package state_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/state"
	"updraft/internal/s3test"
)

func refusal(status int, code string) (*http.Response, error) {
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader("<Error><Code>" + code + "</Code></Error>"))}, nil
}

// interrupted returns a way to the bucket on which between runs once, just before the nth request.
func interrupted(b *state.Bucket, nth int, between func()) *state.Bucket {
	return s3test.Intercept(b, func(r *http.Request, next aws.HTTPClient) (*http.Response, error) {
		if nth--; nth == 0 {
			between()
		}
		return next.Do(r)
	})
}

func TestPutIf(t *testing.T) {
	const current = "the current ETag"
	for _, c := range []struct {
		reason, existing, etag string
		lostReplies, conflicts int
		won, fails             bool
	}{
		{reason: "the first writer wins", won: true},
		{reason: "the second loses", existing: "theirs"},
		{reason: "even with the same bytes", existing: "ours"},
		{reason: "the current ETag wins", existing: "theirs", etag: current, won: true},
		{reason: "a stale one loses", existing: "theirs", etag: `"stale"`},
		{reason: "so does that of a deleted object", etag: `"stale"`},
		{reason: "a create whose reply was lost knows its own object", lostReplies: 1, won: true},
		{reason: "so does a replacement", existing: "theirs", etag: current, lostReplies: 1, won: true},
		{reason: "a lost refusal is still a refusal", existing: "theirs", lostReplies: 1},
		{reason: "a conflict decides nothing, and is tried again", conflicts: 3, won: true},
		{reason: "endless conflicts are an error, not a loss", conflicts: 100, fails: true},
	} {
		t.Run(c.reason, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b, ctx := s3test.Bucket(t), t.Context()
				if c.existing != "" {
					etag, err := b.PutIf(ctx, "k", []byte(c.existing), "")
					require.NoError(t, err)
					if c.etag == current {
						c.etag = etag
					}
				}
				faulty := s3test.Intercept(b, func(r *http.Request, next aws.HTTPClient) (*http.Response, error) {
					if c.conflicts--; c.conflicts >= 0 {
						return refusal(http.StatusConflict, "ConditionalRequestConflict")
					}
					response, err := next.Do(r)
					if c.lostReplies--; c.lostReplies >= 0 {
						return refusal(http.StatusInternalServerError, "InternalError")
					}
					return response, err
				})

				etag, err := faulty.PutIf(ctx, "k", []byte("ours"), c.etag)
				require.Equal(t, c.fails, err != nil, "%v", err)
				object, err := b.Get(ctx, "k")
				require.NoError(t, err)
				object = cmp.Or(object, &state.Object{})
				if c.won {
					assert.Equal(t, "ours", string(object.Body))
					assert.Equal(t, object.ETag, etag)
				} else {
					assert.Equal(t, c.existing, string(object.Body))
					assert.Empty(t, etag)
				}
			})
		})
	}
}

func TestOnlyAMissingObjectReadsAsNothing(t *testing.T) {
	for _, c := range []struct{ reason, name, owner, fault string }{
		{"a missing object is nothing", s3test.StateBucket, s3test.Account, ""},
		{"a missing bucket must not pass for an empty stack", "other", s3test.Account, "NoSuchBucket"},
		{"nor must another account's bucket", s3test.StateBucket, "222222222222", "AccessDenied"},
	} {
		b := s3test.Bucket(t)
		b.Name, b.Owner = c.name, c.owner
		object, err := b.Get(t.Context(), "k")
		assert.Nil(t, object, c.reason)
		if c.fault == "" {
			assert.NoError(t, err, c.reason)
		} else {
			assert.ErrorContains(t, err, c.fault, c.reason)
		}
	}
}

func TestEveryCallChecksTheOwner(t *testing.T) {
	b, ctx := s3test.Bucket(t), t.Context()
	b.Owner = "222222222222"
	_, head := b.Head(ctx, "k")
	_, list := b.List(ctx, "")
	_, putIf := b.PutIf(ctx, "k", nil, "")
	for _, err := range []error{head, list, putIf, b.Put(ctx, "k", nil), b.Delete(ctx, "k")} {
		assert.ErrorContains(t, err, "403")
	}
}

func TestGetVersionReadsThatVersionUpToALimit(t *testing.T) {
	b, ctx := s3test.Bucket(t), t.Context()
	require.NoError(t, b.Put(ctx, "k", []byte("first")))
	first, err := b.Head(ctx, "k")
	require.NoError(t, err)
	require.NoError(t, b.Put(ctx, "k", []byte("second")))

	object, err := b.GetVersion(ctx, "k", first.VersionID, 5)
	require.NoError(t, err)
	assert.Equal(t, "first", string(object.Body))
	_, err = b.GetVersion(ctx, "k", "", 5)
	assert.Equal(t, &state.TooLargeError{Size: 6, Limit: 5}, err)
}

func TestListFollowsEveryPage(t *testing.T) {
	b := s3test.Intercept(s3test.Bucket(t), func(r *http.Request, next aws.HTTPClient) (*http.Response, error) {
		if r.Method == http.MethodGet {
			r.URL.RawQuery += "&max-keys=2"
		}
		return next.Do(r)
	})
	for i := range 5 {
		require.NoError(t, b.Put(t.Context(), fmt.Sprint("p/", i), nil))
	}
	names, err := b.List(t.Context(), "p/")
	require.NoError(t, err)
	assert.Equal(t, []string{"0", "1", "2", "3", "4"}, names)
}
