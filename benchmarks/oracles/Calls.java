// Prints what javac says of each call below the current folder, in the form that benchmarks.edges reads.
//
//     java Calls.java CLASSPATH FOLDER... > calls.tsv

import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.nio.file.*;
import java.util.*;
import javax.lang.model.element.*;
import javax.tools.*;

public class Calls {
    public static void main(String[] arguments) throws Exception {
        List<Path> paths = new ArrayList<>();
        for (String folder : Arrays.copyOfRange(arguments, 1, arguments.length)) {
            try (var found = Files.walk(Path.of(folder))) {
                found.filter(each -> each.toString().endsWith(".java") && !each.endsWith("module-info.java"))
                    .forEach(paths::add);
            }
        }
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        var files = compiler.getStandardFileManager(null, null, null).getJavaFileObjectsFromPaths(paths);
        var options = List.of("-proc:none", "-encoding", "UTF-8", "-cp", arguments[0]);
        var task = (JavacTask) compiler.getTask(null, null, null, options, null, files);
        var units = task.parse();
        task.analyze();
        for (CompilationUnitTree unit : units) {
            new Printer(Trees.instance(task)).scan(unit, null);
        }
    }

    static class Printer extends TreePathScanner<Void, Void> {
        private final Trees trees;

        Printer(Trees trees) {
            this.trees = trees;
        }

        @Override
        public Void visitMethodInvocation(MethodInvocationTree call, Void nothing) {
            if (!call.getMethodSelect().toString().equals("this")) {
                print(call.getMethodSelect());
            }
            return super.visitMethodInvocation(call, nothing);
        }

        @Override
        public Void visitNewClass(NewClassTree call, Void nothing) {
            print(call.getIdentifier());
            return super.visitNewClass(call, nothing);
        }

        private void print(Tree callee) {
            CompilationUnitTree unit = getCurrentPath().getCompilationUnit();
            long end = trees.getSourcePositions().getEndPosition(unit, callee);
            Element target = trees.getElement(new TreePath(getCurrentPath(), callee));
            if (end < 0 || target == null) {
                return; // the compiler wrote this call
            }
            if (target.getKind() == ElementKind.CONSTRUCTOR) {
                target = target.getEnclosingElement();
            }
            TreePath declared = trees.getPath(target);
            String there = "\t0";
            if (declared != null) {
                CompilationUnitTree home = declared.getCompilationUnit();
                there = place(home, trees.getSourcePositions().getStartPosition(home, declared.getLeaf()));
            }
            System.out.println(place(unit, end - 1) + "\t" + target.getSimpleName() + "\t" + there);
        }

        private static String place(CompilationUnitTree unit, long offset) {
            Path path = Path.of("").toAbsolutePath().relativize(Path.of(unit.getSourceFile().toUri()));
            return path + "\t" + (offset < 0 ? 0 : unit.getLineMap().getLineNumber(offset));
        }
    }
}
