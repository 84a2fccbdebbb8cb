package s3mem

import (
	"bytes"
	"crypto/md5"
	"encoding/hex"
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const metadataPrefix = "X-Amz-Meta-"

func etagOf(body []byte) string {
	sum := md5.Sum(body)
	return hex.EncodeToString(sum[:])
}

func quoted(etag string) string { return `"` + etag + `"` }

func (o *Object) matches(condition string) bool {
	return condition == "*" || strings.Trim(condition, `"`) == o.ETag
}

// storedHeader picks the headers that an object keeps.
func (c *call) storedHeader() (http.Header, *apiError) {
	kept, size := http.Header{"Content-Type": {"binary/octet-stream"}}, 0
	for name, values := range c.header {
		switch name {
		case "Content-Type", "Cache-Control", "Content-Disposition", "Content-Language", "X-Amz-Tagging":
			kept[name] = values
		case "Content-Encoding":
			if encoding := strings.Trim(strings.ReplaceAll(strings.Join(values, ","), "aws-chunked", ""), ", "); encoding != "" {
				kept.Set(name, encoding)
			}
		default:
			if key, ok := strings.CutPrefix(name, metadataPrefix); ok {
				kept.Set(name, strings.Join(values, ","))
				size += len(key) + len(kept.Get(name))
			}
		}
	}
	if size > maxMetadata {
		return nil, refuse(http.StatusBadRequest, "MetadataTooLarge", "Your metadata headers exceed the maximum allowed metadata size")
	}
	return kept, nil
}

func (c *call) conflict(key string) *apiError {
	if c.cfg.Conflict != nil && c.cfg.Conflict(c.bucket.name, key) {
		return refuse(http.StatusConflict, "ConditionalRequestConflict", "A conflicting conditional operation is currently in progress against this resource. Please try again.")
	}
	return nil
}

// commit stores o if the request's conditions hold.
func (c *call) commit(o *Object, reason string) (err *apiError) {
	match, noneMatch := c.header.Get("If-Match"), c.header.Get("If-None-Match")
	if match == "*" || noneMatch != "" && (noneMatch != "*" || match != "") {
		return notImplemented("this form of condition on a write, and neither does AWS")
	}
	if match != "" || noneMatch != "" {
		if err = c.conflict(c.key); err != nil {
			return err
		}
	}
	c.mu.Lock()
	current := c.bucket.version(c.key, "")
	switch exists := current != nil && !current.DeleteMarker; {
	case match != "" && !exists:
		err = noSuchKey()
	case match != "" && !current.matches(match), noneMatch != "" && exists:
		err = preconditionFailed()
	default:
		o.Key = c.key
		c.add(c.bucket, o)
	}
	c.mu.Unlock()
	if err == nil {
		c.w.Header().Set("X-Amz-Version-Id", o.VersionID)
		c.announce(c.bucket, o, reason)
	}
	return err
}

func (c *call) put() *apiError {
	header, err := c.storedHeader()
	if err != nil {
		return err
	}
	o := &Object{Body: c.body, ETag: etagOf(c.body), header: header, checksum: c.checksum}
	if err = c.commit(o, "PutObject"); err == nil {
		c.w.Header().Set("ETag", quoted(o.ETag))
	}
	return err
}

func (c *call) copy() *apiError {
	path, query, _ := strings.Cut(c.header.Get("X-Amz-Copy-Source"), "?")
	path, _ = url.PathUnescape(path) // a bad source names no bucket
	values, _ := url.ParseQuery(query)
	name, key, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	if !c.Has(name) {
		return notImplemented("a copy from a bucket that is not the installation's")
	}
	source, ok := c.Get(name, key, values.Get("versionId"))
	if !ok {
		return noSuchKey()
	}
	if match := c.header.Get("X-Amz-Copy-Source-If-Match"); match != "" && !source.matches(match) {
		return preconditionFailed()
	}
	o := &Object{Body: source.Body, ETag: etagOf(source.Body), header: source.header, checksum: source.checksum}
	if c.header.Get("X-Amz-Metadata-Directive") == "REPLACE" {
		var err *apiError
		if o.header, err = c.storedHeader(); err != nil {
			return err
		}
	}
	if err := c.commit(o, "CopyObject"); err != nil {
		return err
	}
	c.w.Header().Set("X-Amz-Copy-Source-Version-Id", source.VersionID)
	return c.reply(http.StatusOK, struct {
		XMLName      xml.Name `xml:"CopyObjectResult"`
		ETag         string
		LastModified time.Time
	}{ETag: quoted(o.ETag), LastModified: o.Modified})
}

func (c *call) find() (*Object, *apiError) {
	id := c.query.Get("versionId")
	if id == "" && c.query.Has("versionId") {
		return nil, refuse(http.StatusBadRequest, "InvalidArgument", "Version id cannot be the empty string")
	}
	c.mu.Lock()
	o := c.bucket.version(c.key, id)
	c.mu.Unlock()
	switch {
	case o == nil && id != "":
		return nil, refuse(http.StatusNotFound, "NoSuchVersion", "The specified version does not exist.")
	case o == nil:
		return nil, noSuchKey()
	}
	c.w.Header().Set("X-Amz-Version-Id", o.VersionID)
	if !o.DeleteMarker {
		return o, nil
	}
	c.w.Header().Set("X-Amz-Delete-Marker", "true")
	if id != "" {
		return nil, refuse(http.StatusMethodNotAllowed, "MethodNotAllowed", "The specified method is not allowed against this resource.")
	}
	return nil, noSuchKey()
}

func (c *call) get() *apiError {
	if c.query.Has("partNumber") {
		return notImplemented("reading by part number")
	}
	o, err := c.find()
	if err != nil {
		return err
	}
	if match := c.header.Get("If-Match"); match != "" && !o.matches(match) {
		return preconditionFailed()
	}
	h := c.w.Header()
	h.Set("ETag", quoted(o.ETag))
	h.Set("Last-Modified", o.Modified.Format(http.TimeFormat))
	if match := c.header.Get("If-None-Match"); match != "" && o.matches(match) {
		c.w.WriteHeader(http.StatusNotModified)
		return nil
	}
	body, status := o.Body, http.StatusOK
	if from, to, ok := byteRange(c.header.Get("Range"), len(body)); ok {
		if from >= to {
			return refuse(http.StatusRequestedRangeNotSatisfiable, "InvalidRange", "The requested range is not satisfiable")
		}
		h.Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", from, to-1, len(body)))
		body, status = body[from:to], http.StatusPartialContent
	} else if o.checksum[0] != "" && c.header.Get("X-Amz-Checksum-Mode") == "ENABLED" {
		h.Set(o.checksum[0], o.checksum[1])
	}
	maps.Copy(h, o.header)
	h.Del("X-Amz-Tagging")
	h.Set("Accept-Ranges", "bytes")
	h.Set("Content-Length", strconv.Itoa(len(body)))
	c.w.WriteHeader(status)
	if c.method == http.MethodGet {
		_, _ = bytes.NewReader(body).WriteTo(c.w) // an error means that the client has gone
	}
	return nil
}

// byteRange reads one range as [from, to). As in AWS, any other Range header counts as absent.
func byteRange(header string, size int) (from, to int, ok bool) {
	spec, ok := strings.CutPrefix(header, "bytes=")
	first, last, _ := strings.Cut(spec, "-")
	from, errFrom := strconv.Atoi(first)
	to, errTo := strconv.Atoi(last)
	switch {
	case !ok:
	case first == "" && errTo == nil:
		return max(size-to, 0), size, true
	case errFrom == nil && last == "":
		return from, size, true
	case errFrom == nil && errTo == nil && from <= to:
		return from, min(to, size-1) + 1, true
	}
	return 0, 0, false
}

func (c *call) tagging() *apiError {
	o, err := c.find()
	if err != nil {
		return err
	}
	type tag struct{ Key, Value string }
	var out struct {
		XMLName xml.Name `xml:"Tagging"`
		TagSet  struct{ Tag []tag }
	}
	tags, _ := url.ParseQuery(o.header.Get("X-Amz-Tagging"))
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		out.TagSet.Tag = append(out.TagSet.Tag, tag{key, tags.Get(key)})
	}
	return c.reply(http.StatusOK, out)
}

// deleteVersion removes a version, or adds a delete marker. It returns that version or marker, if there is one.
func (c *call) deleteVersion(key, id, match string) (*Object, *apiError) {
	if match != "" {
		if err := c.conflict(key); err != nil {
			return nil, err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if current := c.bucket.version(key, ""); match != "" {
		switch {
		case current == nil || current.DeleteMarker && match != "*":
			return nil, noSuchKey()
		case current.DeleteMarker || !current.matches(match):
			return nil, preconditionFailed()
		}
	}
	if id == "" {
		marker := &Object{Key: key, DeleteMarker: true}
		c.add(c.bucket, marker)
		return marker, nil
	}
	o := c.bucket.version(key, id)
	if o != nil {
		c.bucket.remove(o)
	}
	return o, nil
}

func (c *call) delete() *apiError {
	if c.header.Get("X-Amz-If-Match-Size")+c.header.Get("X-Amz-If-Match-Last-Modified-Time") != "" {
		return notImplemented("conditions on size or time, and neither do AWS's general purpose buckets")
	}
	o, err := c.deleteVersion(c.key, c.query.Get("versionId"), c.header.Get("If-Match"))
	if err != nil {
		return err
	}
	if o != nil {
		c.w.Header().Set("X-Amz-Version-Id", o.VersionID)
		c.w.Header().Set("X-Amz-Delete-Marker", strconv.FormatBool(o.DeleteMarker))
	}
	c.w.WriteHeader(http.StatusNoContent)
	return nil
}

func (c *call) deleteMany() *apiError {
	var in struct {
		Quiet  bool
		Object []struct{ Key, VersionId, ETag string }
	}
	if xml.Unmarshal(c.body, &in) != nil || len(in.Object) == 0 || len(in.Object) > maxPage {
		return malformedXML()
	}
	type entry struct {
		Key                                             string
		VersionId, DeleteMarkerVersionId, Code, Message string `xml:",omitempty"`
		DeleteMarker                                    bool   `xml:",omitempty"`
	}
	var out struct {
		XMLName        xml.Name `xml:"DeleteResult"`
		Deleted, Error []entry
	}
	for _, target := range in.Object {
		e := entry{Key: target.Key, VersionId: target.VersionId}
		o, err := c.deleteVersion(target.Key, target.VersionId, target.ETag)
		if o != nil && o.DeleteMarker {
			e.DeleteMarker, e.DeleteMarkerVersionId = true, o.VersionID
		}
		if err != nil {
			e.Code, e.Message = err.Code, err.Message
			out.Error = append(out.Error, e)
		} else if !in.Quiet {
			out.Deleted = append(out.Deleted, e)
		}
	}
	return c.reply(http.StatusOK, out)
}
