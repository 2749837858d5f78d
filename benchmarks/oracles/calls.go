// Prints what go/types says of each call in the module of the current folder, in the form that benchmarks.edges reads.
//
//	go run calls.go > calls.tsv
package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

type listed struct {
	Dir, ImportPath, Export string
	GoFiles                 []string
	ImportMap               map[string]string
	DepOnly                 bool
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func packages() (all []listed) {
	command := exec.Command("go", "list", "-json", "-test", "-deps", "-export", "./...")
	command.Stderr = os.Stderr
	decoder := json.NewDecoder(must(command.StdoutPipe()))
	must(0, command.Start())
	for decoder.More() {
		var each listed
		must(0, decoder.Decode(&each))
		all = append(all, each)
	}
	must(0, command.Wait())
	return all
}

func calledName(node ast.Node) *ast.Ident {
	switch node := node.(type) {
	case *ast.Ident:
		return node
	case *ast.SelectorExpr:
		return node.Sel
	case *ast.IndexExpr:
		return calledName(node.X)
	case *ast.IndexListExpr:
		return calledName(node.X)
	case *ast.ParenExpr:
		return calledName(node.X)
	}
	return nil
}

func main() {
	root, files, exports := must(os.Getwd()), token.NewFileSet(), map[string]string{}
	place := func(at token.Pos) string {
		position := files.PositionFor(at, false)
		if path, err := filepath.Rel(root, position.Filename); err == nil && filepath.IsLocal(path) {
			return fmt.Sprintf("%s\t%d", path, position.Line)
		}
		return "\t0"
	}
	for _, each := range packages() {
		exports[each.ImportPath] = each.Export
		if each.DepOnly || len(each.GoFiles) == 0 || filepath.IsAbs(each.GoFiles[0]) {
			continue
		}
		var trees []*ast.File
		for _, name := range each.GoFiles {
			trees = append(trees, must(parser.ParseFile(files, filepath.Join(each.Dir, name), nil, 0)))
		}
		config := types.Config{Importer: importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) {
			if variant, ok := each.ImportMap[path]; ok {
				path = variant
			}
			return os.Open(exports[path])
		})}
		info := types.Info{Uses: map[*ast.Ident]types.Object{}}
		must(config.Check(each.ImportPath, files, trees, &info))
		for _, tree := range trees {
			ast.Inspect(tree, func(node ast.Node) bool {
				var name *ast.Ident
				switch node := node.(type) {
				case *ast.CallExpr:
					name = calledName(node.Fun)
				case *ast.CompositeLit:
					name = calledName(node.Type)
				}
				if target := info.Uses[name]; target != nil {
					fmt.Printf("%s\t%s\t%s\n", place(name.Pos()), target.Name(), place(target.Pos()))
				}
				return true
			})
		}
	}
}
