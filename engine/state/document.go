package state

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"reflect"
	"strconv"

	"updraft/engine/value"
	"updraft/events"
)

// A document is a struct stored as JSON. Each value.Secret in it is stored as a marker. The secrets go, by
// their place in the document, to an object under sealed/ that is written first; the document names that
// object in a leading "sealed" member.
const sealedMember = `{"sealed":"`

// Read loads a document with its secrets. It returns nil if there is none.
func Read[T any](ctx context.Context, b *Bucket, key string) (*T, error) {
	object, err := b.Get(ctx, key)
	if err != nil || object == nil {
		return nil, err
	}
	return open[T](ctx, b, key, object)
}

// Find is Read for a document that should exist, or whose absence would matter. See Bucket.Find.
func Find[T any](ctx context.Context, b *Bucket, key string) (*T, error) {
	object, err := b.Find(ctx, key, "", 0)
	if err != nil || object == nil {
		return nil, err
	}
	return open[T](ctx, b, key, object)
}

func open[T any](ctx context.Context, b *Bucket, key string, object *Object) (*T, error) {
	var doc T
	if err := decode(object.Body, &doc); err != nil {
		return nil, fmt.Errorf("read %s: %w", key, err)
	}
	return &doc, unseal(ctx, b, object.Body, &doc)
}

// Write stores a document, whatever is there.
func Write[T any](ctx context.Context, b *Bucket, key string, doc *T) error {
	body, err := seal(ctx, b, key, doc)
	if err != nil {
		return err
	}
	return b.Put(ctx, key, body)
}

// Create stores a once-only document, and reports whether this call's is the one that stands.
func Create[T any](ctx context.Context, b *Bucket, key string, doc *T) (bool, error) {
	body, err := seal(ctx, b, key, doc)
	if err != nil {
		return false, err
	}
	etag, err := b.PutIf(ctx, key, body, "")
	return etag != "", err
}

func seal[T any](ctx context.Context, b *Bucket, key string, doc *T) ([]byte, error) {
	body, err := json.Marshal(doc)
	if err != nil {
		return nil, fmt.Errorf("encode %s: %w", key, err)
	}
	if !bytes.Contains(body, []byte(strconv.Quote(events.SecretText))) {
		return body, nil
	}
	secrets := value.Map{}
	visit(reflect.ValueOf(doc), "", func(place string, leaf any) any {
		if secret, is := leaf.(value.Secret); is {
			secrets[place] = secret.Value
		}
		return nil
	})
	if len(secrets) == 0 {
		return body, nil
	}
	sealed, err := json.Marshal(secrets)
	if err != nil {
		return nil, fmt.Errorf("encode the secrets of %s: %w", key, err)
	}
	sealedKey := path.Join("sealed", path.Dir(key), b.Random())
	if err := b.Put(ctx, sealedKey, sealed); err != nil {
		return nil, err
	}
	return append([]byte(sealedMember+sealedKey+`",`), body[1:]...), nil
}

// sealedKeyOf names the object that holds a document's secrets, or is "".
func sealedKeyOf(body []byte) string {
	if !bytes.Contains(body, []byte(`"sealed"`)) {
		return ""
	}
	var head struct {
		Sealed string `json:"sealed"`
	}
	_ = json.Unmarshal(body, &head) // the caller has decoded the same bytes
	return head.Sealed
}

// errSealedMissing is a document whose secrets are gone.
type errSealedMissing struct{ key string }

func (e errSealedMissing) Error() string { return "its secret values, in " + e.key + ", are missing" }

func unseal[T any](ctx context.Context, b *Bucket, body []byte, doc *T) error {
	key := sealedKeyOf(body)
	if key == "" {
		return nil
	}
	object, err := b.Find(ctx, key, "", 0)
	if err != nil {
		return err
	}
	if object == nil {
		return errSealedMissing{key}
	}
	var secrets value.Map
	if err := json.Unmarshal(object.Body, &secrets); err != nil {
		return fmt.Errorf("read %s: it is not JSON", key) // the decoder's message could quote a secret
	}
	visit(reflect.ValueOf(doc), "", func(place string, _ any) any {
		if secret, found := secrets[place]; found {
			return value.Secret{Value: secret}
		}
		return nil
	})
	return nil
}

// visit calls f on each leaf of each template value in v, with its path of JSON names. A result other than
// nil replaces the leaf.
func visit(v reflect.Value, place string, f func(place string, leaf any) any) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			visit(v.Elem(), place, f)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			switch field := v.Type().Field(i); {
			case field.Anonymous:
				visit(v.Field(i), place, f)
			case field.IsExported():
				name, _, _ := bytes.Cut([]byte(field.Tag.Get("json")), []byte(","))
				visit(v.Field(i), place+"/"+string(name), f)
			}
		}
	case reflect.Slice:
		if kind := v.Type().Elem().Kind(); kind == reflect.String || kind == reflect.Int || kind == reflect.Uint8 {
			return
		}
		for i := range v.Len() {
			visit(v.Index(i), place+"/"+strconv.Itoa(i), f)
		}
	case reflect.Map:
		for _, key := range v.MapKeys() {
			// A map's element cannot be set in place, so a copy is visited and stored back if it changed.
			item, changed := reflect.New(v.Type().Elem()).Elem(), false
			item.Set(v.MapIndex(key))
			visit(item, place+"/"+strconv.Quote(fmt.Sprint(key)), func(place string, leaf any) any {
				replacement := f(place, leaf)
				changed = changed || replacement != nil
				return replacement
			})
			if changed {
				v.SetMapIndex(key, item)
			}
		}
	case reflect.Interface:
		if kind := v.Elem().Kind(); kind == reflect.Map || kind == reflect.Slice {
			visit(v.Elem(), place, f)
		} else if replacement := f(place, v.Interface()); replacement != nil {
			v.Set(reflect.ValueOf(replacement))
		}
	}
}
