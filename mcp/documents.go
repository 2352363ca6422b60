package mcp

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/warrant"
)

const (
	documentsPerPage = 1000
	markdown         = "text/markdown"
)

// Documents are a server's resources. They are read when a client asks, not at the start.
type Documents struct {
	// List gives the ID and Title of each document, in a stable order.
	List func(context.Context) ([]warrant.Source, error)
	// Read gives a document as Markdown, or an error that wraps [warrant.ErrNotFound].
	Read func(ctx context.Context, id string) (string, error)
	// Prefix and a document's id make its URI. The default is "warrant://docs/".
	Prefix string
}

func (d Documents) addTo(server *sdk.Server) {
	d.Prefix = cmp.Or(d.Prefix, "warrant://docs/")
	server.AddResourceTemplate(&sdk.ResourceTemplate{
		Name: "document", Description: "A document, by the id that answers cite.", URITemplate: d.Prefix + "{+id}", MIMEType: markdown,
	}, d.read)
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if req, ok := req.(*sdk.ListResourcesRequest); ok {
				return d.list(ctx, cmp.Or(req.Params, new(sdk.ListResourcesParams)).Cursor)
			}
			return next(ctx, method, req)
		}
	})
}

func (d Documents) list(ctx context.Context, cursor string) (sdk.Result, error) {
	from, err := strconv.Atoi(cmp.Or(cursor, "0"))
	if err != nil || from < 0 {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "invalid cursor"}
	}
	documents, err := d.List(ctx)
	if err != nil {
		return nil, err
	}
	page := &sdk.ListResourcesResult{Resources: []*sdk.Resource{}, Cacheable: sdk.Cacheable{CacheScope: "private"}}
	if documents = documents[min(from, len(documents)):]; len(documents) > documentsPerPage {
		documents, page.NextCursor = documents[:documentsPerPage], strconv.Itoa(from+documentsPerPage)
	}
	for _, document := range documents {
		uri := d.Prefix + (&url.URL{Path: document.ID}).EscapedPath()
		page.Resources = append(page.Resources, &sdk.Resource{URI: uri, Name: document.ID, Title: document.Title, MIMEType: markdown})
	}
	return page, nil
}

func (d Documents) read(ctx context.Context, req *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
	id, err := url.PathUnescape(strings.TrimPrefix(req.Params.URI, d.Prefix))
	if err != nil {
		return nil, sdk.ResourceNotFoundError(req.Params.URI)
	}
	text, err := d.Read(ctx, id)
	if errors.Is(err, warrant.ErrNotFound) {
		err = sdk.ResourceNotFoundError(req.Params.URI)
	}
	return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{Text: text}}}, err
}
