/* gfortran has split each combined directive's clauses among its parts, and has made the counters
 * of inner loops private to the region around them. */
#include "host.h"

namespace weft
{

tree construct_around(const trees &around, tree_code code)
{
    for (auto each = around.rbegin(); each != around.rend(); ++each)
        if (is(*each, code)) return *each;
    return NULL_TREE;
}

static unsigned copy_by(tree construct, tree decl)
{
    if (!privatises(construct, decl)) return 0;
    if (find_clause(construct, OMP_CLAUSE_REDUCTION, decl)) return COPY_PRIVATE | COPY_REDUCED;
    if (find_clause(construct, OMP_CLAUSE_PRIVATE, decl)) return COPY_PRIVATE;
    tree last = find_clause(construct, OMP_CLAUSE_LASTPRIVATE, decl);
    const bool is_linear = find_clause(construct, OMP_CLAUSE_LINEAR, decl);
    if (is_counter_of(construct, decl))
        return last || is_linear || is(construct, OMP_SIMD) || is(construct, OMP_LOOP)
                   ? COPY_PRIVATE | COPY_LAST
                   : COPY_PRIVATE;
    tree rule = find_clause(construct, OMP_CLAUSE_DEFAULT);
    const bool is_first =
        is_linear || find_clause(construct, OMP_CLAUSE_FIRSTPRIVATE, decl) ||
        (last ? OMP_CLAUSE_LASTPRIVATE_CONDITIONAL(last)
              : rule && OMP_CLAUSE_DEFAULT_KIND(rule) != OMP_CLAUSE_DEFAULT_PRIVATE);
    return COPY_PRIVATE | (is_first ? COPY_FIRST : 0) | (last || is_linear ? COPY_LAST : 0);
}

/* A value enters, or leaves, only if every copy on its way lets it. */
unsigned copy_made_by(const host_loop &loop, tree decl)
{
    unsigned copy = 0;
    for (tree construct : loop.chain) {
        const unsigned inner = copy_by(construct, decl);
        if (inner && copy & COPY_LAST && inner & COPY_LAST)
            copy |= inner;
        else if (inner)
            copy = copy ? copy & inner : inner;
    }
    return copy;
}

bool is_privatised_around(const host_loop &loop, tree decl)
{
    return std::any_of(loop.around.begin(), loop.around.end(),
                       [&](tree construct) { return privatises(construct, decl); });
}

bool is_own(const host_loop &loop, tree decl)
{
    tree first = loop.chain.empty() ? NULL_TREE : loop.chain[0];
    tree team = construct_around(loop.around, loop.shares            ? OMP_PARALLEL
                                              : is(first, OACC_LOOP) ? OACC_PARALLEL
                                                                     : OMP_TEAMS);
    if (!first || is(first, OMP_PARALLEL) || is(first, OMP_TEAMS)) return false;
    if (!team && is(first, OMP_LOOP)) team = construct_around(loop.around, OMP_PARALLEL);
    if (!team) return loop.shares && !is_static(decl) && !alias_target(decl);
    for (auto each = std::find(loop.around.begin(), loop.around.end(), team);
         each != loop.around.end(); ++each)
        if (privatises(*each, decl)) return true;
    static std::map<tree, std::set<tree>> declared;
    if (!declared.count(team)) find_declared(OMP_BODY(team), declared[team]);
    return declared[team].count(decl);
}

bool is_dropped_by(tree region, const trees &around, tree decl)
{
    tree type = is(TREE_TYPE(decl), REFERENCE_TYPE) ? TREE_TYPE(TREE_TYPE(decl)) : TREE_TYPE(decl);
    if ((!is(region, OACC_PARALLEL) && !is(region, OMP_TARGET)) ||
        (!INTEGRAL_TYPE_P(type) && !FLOAT_TYPE_P(type)) || alias_target(decl) ||
        DECL_ATTRIBUTES(decl) || find_clause(region, OMP_CLAUSE_DEFAULTMAP))
        return false;
    const auto passes_out = [&](tree construct) {
        for (tree c = clauses_of(construct); c; c = OMP_CLAUSE_CHAIN(c))
            for (omp_clause_code code : {OMP_CLAUSE_MAP, OMP_CLAUSE_REDUCTION, OMP_CLAUSE_LINEAR,
                                         OMP_CLAUSE_LASTPRIVATE, OMP_CLAUSE_HAS_DEVICE_ADDR})
                if (OMP_CLAUSE_CODE(c) == code && mentions(OMP_CLAUSE_DECL(c), decl)) return true;
        return (is(construct, OMP_SIMD) || is(construct, OMP_LOOP)) &&
               is_counter_of(construct, decl);
    };
    return std::none_of(around.begin(), around.end(), passes_out) && !find_node(region, passes_out);
}

} // namespace weft
