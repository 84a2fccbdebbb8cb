package s3mem

import (
	"encoding/base64"
	"encoding/xml"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const maxPage = 1000

type listEntry struct {
	Key          string
	VersionId    string `xml:",omitempty"`
	IsLatest     *bool
	LastModified string
	ETag         string `xml:",omitempty"`
	Size         *int
	StorageClass string `xml:",omitempty"`
}

// listing is what both kinds of list have.
type listing struct {
	Name, Prefix            string
	Delimiter, EncodingType string `xml:",omitempty"`
	MaxKeys                 int
	IsTruncated             bool
	CommonPrefixes          []struct{ Prefix string }

	prefix, delimiter string
	count             int
	// lastKey and lastVersion are where the next page goes on from.
	lastKey, lastVersion string
}

func (c *call) newListing() (*listing, *apiError) {
	l := &listing{Name: c.bucket.name, EncodingType: c.query.Get("encoding-type"), MaxKeys: maxPage,
		prefix: c.query.Get("prefix"), delimiter: c.query.Get("delimiter")}
	l.Prefix, l.Delimiter = l.encode(l.prefix), l.encode(l.delimiter)
	if c.query.Has("max-keys") {
		n, err := strconv.Atoi(c.query.Get("max-keys"))
		if err != nil || n < 0 {
			return nil, refuse(http.StatusBadRequest, "InvalidArgument", "Provided max-keys not an integer or within integer range")
		}
		l.MaxKeys = min(n, maxPage)
	}
	return l, nil
}

func (l *listing) encode(key string) string {
	if l.EncodingType == "url" {
		return strings.ReplaceAll(url.QueryEscape(key), "%2F", "/")
	}
	return key
}

// admit takes one more entry, if the page has room.
func (l *listing) admit(key, version string) bool {
	if l.count == l.MaxKeys {
		l.IsTruncated = l.MaxKeys > 0
		return false
	}
	l.count++
	l.lastKey, l.lastVersion = key, version
	return true
}

// grouped puts key under its common prefix, if it has one. A prefix up to after was on an earlier page.
func (l *listing) grouped(key, after string) bool {
	at := strings.Index(key[len(l.prefix):], l.delimiter)
	if l.delimiter == "" || at < 0 {
		return false
	}
	group := key[:len(l.prefix)+at+len(l.delimiter)]
	if group != after && group != l.lastKey && l.admit(group, "") {
		l.CommonPrefixes = append(l.CommonPrefixes, struct{ Prefix string }{l.encode(group)})
	}
	return true
}

func (l *listing) entry(o *Object) listEntry {
	e := listEntry{Key: l.encode(o.Key), LastModified: o.Modified.Format("2006-01-02T15:04:05.000Z")}
	if !o.DeleteMarker {
		e.ETag, e.Size, e.StorageClass = quoted(o.ETag), new(len(o.Body)), "STANDARD"
	}
	return e
}

func (c *call) list() *apiError {
	l, err := c.newListing()
	if err != nil {
		return err
	}
	after := c.query.Get("start-after")
	if c.query.Has("continuation-token") {
		key, err := base64.RawURLEncoding.DecodeString(c.query.Get("continuation-token"))
		if err != nil || len(key) == 0 {
			return refuse(http.StatusBadRequest, "InvalidArgument", "The continuation token provided is incorrect")
		}
		after = string(key)
	}
	var out struct {
		XMLName xml.Name `xml:"ListBucketResult"`
		listing
		KeyCount              int
		NextContinuationToken string `xml:",omitempty"`
		Contents              []listEntry
	}
	c.mu.Lock()
	for _, key := range c.bucket.under(l.prefix) {
		o := c.bucket.version(key, "")
		if key > after && !o.DeleteMarker && !l.grouped(key, after) && l.admit(key, "") {
			out.Contents = append(out.Contents, l.entry(o))
		}
		if l.IsTruncated {
			out.NextContinuationToken = base64.RawURLEncoding.EncodeToString([]byte(l.lastKey))
			break
		}
	}
	c.mu.Unlock()
	out.listing, out.KeyCount = *l, l.count
	return c.reply(http.StatusOK, out)
}

func (c *call) listVersions() *apiError {
	l, err := c.newListing()
	if err != nil {
		return err
	}
	after, afterVersion := c.query.Get("key-marker"), c.query.Get("version-id-marker")
	var out struct {
		XMLName xml.Name `xml:"ListVersionsResult"`
		listing
		NextKeyMarker, NextVersionIdMarker string `xml:",omitempty"`
		Version, DeleteMarker              []listEntry
	}
	c.mu.Lock()
	for _, key := range c.bucket.under(l.prefix) {
		if l.IsTruncated || key < after || key == after && afterVersion == "" || l.grouped(key, after) {
			continue
		}
		all := c.bucket.versions[key]
		versions := all
		// If the marker's version has since been deleted, the key's remaining versions are all listed.
		if at := slices.IndexFunc(all, func(o *Object) bool { return o.VersionID == afterVersion }); at >= 0 {
			versions = all[:at]
		}
		for i, o := range slices.Backward(versions) {
			if !l.admit(key, o.VersionID) {
				break
			}
			e := l.entry(o)
			e.VersionId, e.IsLatest = o.VersionID, new(i == len(all)-1)
			if o.DeleteMarker {
				out.DeleteMarker = append(out.DeleteMarker, e)
			} else {
				out.Version = append(out.Version, e)
			}
		}
	}
	c.mu.Unlock()
	if out.listing = *l; l.IsTruncated {
		out.NextKeyMarker, out.NextVersionIdMarker = l.encode(l.lastKey), l.lastVersion
	}
	return c.reply(http.StatusOK, out)
}
