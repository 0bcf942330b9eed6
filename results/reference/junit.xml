<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="qkspec" tests="53" failures="0" errors="0" skipped="3" time="3.457595">
    <testcase classname="clustering" name="clustering/author" time="0.010968">
      <system-out>reproduced: The conclusion holds, and 9 of 9 printed figures match.</system-out>
    </testcase>
    <testcase classname="clustering" name="clustering/own" time="0.044119">
      <system-out>contradicted: The rule fails: it asks for a gap between the RoPE models and the rest at k = 1 (-0.1432); at k = 1, phi-1_5 (0.40) is not above gpt-neo-125m (0.54); p is over 5 families of 9 models, which allow no less than 0.1; not measured: opt-1.3b, gpt-neo-1.3b, bloom-1b1, llama-3-8b.</system-out>
    </testcase>
    <testcase classname="clustering" name="clustering/printed" time="0.000048">
      <system-out>consistent: The paper's printed numbers agree with each other and with the rule.</system-out>
    </testcase>
    <testcase classname="co-emergence" name="co-emergence/author" time="0.000581">
      <system-out>reproduced: The conclusion holds, and 11 of 11 printed figures match.</system-out>
    </testcase>
    <testcase classname="co-emergence" name="co-emergence/own" time="0.000000">
      <skipped message="not-run: Not measured; run qkspec measure --claim co-emergence."/>
      <system-out>not-run: Not measured; run qkspec measure --claim co-emergence.</system-out>
    </testcase>
    <testcase classname="co-emergence" name="co-emergence/printed" time="0.000009">
      <system-out>consistent: The paper's printed numbers agree with each other and with the rule; the paper prints no score for induction, so that onset is not tested.</system-out>
    </testcase>
    <testcase classname="formation-delay" name="formation-delay/author" time="0.217687">
      <system-out>numbers-differ: The conclusion holds, but not the printed P2 p (0.0119, printed 0.0079), P1 q (0.005291, printed 0.016), P3 q (0.005291, printed 0.008) and 1 more; P2's printed p ignores a tie; the printed q are p*4/rank, without Benjamini-Hochberg's step-up minimum.</system-out>
    </testcase>
    <testcase classname="formation-delay" name="formation-delay/replay" time="0.066369">
      <system-out>numbers-differ: The conclusion holds, but not the printed P2 p (0.0119, printed 0.0079), P1 q (0.005291, printed 0.016), P3 q (0.005291, printed 0.008) and 1 more; P2's printed p ignores a tie; the printed q are p*4/rank, without Benjamini-Hochberg's step-up minimum.</system-out>
    </testcase>
    <testcase classname="formation-delay" name="formation-delay/own" time="0.300893">
      <system-out>reproduced: The conclusion holds; of 27 printed figures, 21 had no rule on this evidence, and the other 6 passed.</system-out>
    </testcase>
    <testcase classname="formation-delay" name="formation-delay/printed" time="0.000034">
      <system-out>numbers-differ: The conclusion holds, but not the printed P1 q (0.005333, printed 0.016), P3 q (0.005333, printed 0.008); the printed q are p*4/rank, without Benjamini-Hochberg's step-up minimum.</system-out>
    </testcase>
    <testcase classname="symmetry-slowdown" name="symmetry-slowdown/author" time="0.000212">
      <system-out>reproduced: The conclusion holds, and 3 of 3 printed figures match.</system-out>
    </testcase>
    <testcase classname="symmetry-slowdown" name="symmetry-slowdown/replay" time="0.002273">
      <system-out>reproduced: The conclusion holds, and 3 of 3 printed figures match.</system-out>
    </testcase>
    <testcase classname="symmetry-slowdown" name="symmetry-slowdown/own" time="0.005603">
      <system-out>reproduced: The conclusion holds, and 3 of 3 printed figures match; the rule for the ratio was changed after its result was known, to count the paper's error.</system-out>
    </testcase>
    <testcase classname="symmetry-slowdown" name="symmetry-slowdown/printed" time="0.000034">
      <system-out>consistent: The paper's printed numbers agree with each other and with the rule.</system-out>
    </testcase>
    <testcase classname="phase-ablation" name="phase-ablation/author" time="0.002022">
      <system-out>reproduced: The conclusion holds, and 12 of 12 printed figures match.</system-out>
    </testcase>
    <testcase classname="phase-ablation" name="phase-ablation/own" time="0.004038">
      <system-out>reproduced: The conclusion holds; of 6 printed figures, 1 had no rule on this evidence, and the other 5 passed; not measured: pythia-1.4b, llama-3-8b.</system-out>
    </testcase>
    <testcase classname="rerouting" name="rerouting/author" time="0.000380">
      <system-out>reproduced: The conclusion holds, and 3 of 3 printed figures match.</system-out>
    </testcase>
    <testcase classname="rerouting" name="rerouting/replay" time="0.001949">
      <system-out>reproduced: The conclusion holds, and its printed figures were not checked.</system-out>
    </testcase>
    <testcase classname="rerouting" name="rerouting/own" time="0.004069">
      <system-out>reproduced: The conclusion holds, and its printed figures were not checked.</system-out>
    </testcase>
    <testcase classname="phase-channel" name="phase-channel/author" time="0.000641">
      <system-out>reproduced: The conclusion holds, and 2 of 2 printed figures match.</system-out>
    </testcase>
    <testcase classname="phase-channel" name="phase-channel/replay" time="0.000936">
      <system-out>reproduced: The conclusion holds, and its printed figures were not checked.</system-out>
    </testcase>
    <testcase classname="phase-channel" name="phase-channel/own" time="0.002269">
      <system-out>reproduced: The conclusion holds, and its printed figures were not checked.</system-out>
    </testcase>
    <testcase classname="ginibre-null" name="ginibre-null/author" time="0.000276">
      <system-out>reproduced: The conclusion holds, and 6 of 6 printed figures match.</system-out>
    </testcase>
    <testcase classname="ginibre-null" name="ginibre-null/own" time="0.036477">
      <system-out>reproduced: The conclusion holds, and 4 of 4 printed figures match.</system-out>
    </testcase>
    <testcase classname="late-suppression" name="late-suppression/author" time="0.000109">
      <system-out>reproduced: The conclusion holds, and 4 of 4 printed figures match.</system-out>
    </testcase>
    <testcase classname="late-suppression" name="late-suppression/own" time="0.000000">
      <skipped message="not-run: Not measured; run qkspec measure --claim late-suppression."/>
      <system-out>not-run: Not measured; run qkspec measure --claim late-suppression.</system-out>
    </testcase>
    <testcase classname="head-taxonomy" name="head-taxonomy/author" time="0.000863">
      <system-out>reproduced: The conclusion holds, and 9 of 9 printed figures match.</system-out>
    </testcase>
    <testcase classname="head-taxonomy" name="head-taxonomy/own" time="0.000903">
      <system-out>reproduced: The conclusion holds, and 9 of 9 printed figures match.</system-out>
    </testcase>
    <testcase classname="k-composition" name="k-composition/author" time="0.000000">
      <skipped message="not-run: The author's tables hold no K-composition between heads; it needs weights, and so own evidence."/>
      <system-out>not-run: The author's tables hold no K-composition between heads; it needs weights, and so own evidence.</system-out>
    </testcase>
    <testcase classname="k-composition" name="k-composition/own" time="0.004565">
      <system-out>reproduced: The conclusion holds, and 11 of 11 printed figures match.</system-out>
    </testcase>
    <testcase classname="symmetric-load" name="symmetric-load/author" time="0.000177">
      <system-out>reproduced: The conclusion holds, and 9 of 9 printed figures match.</system-out>
    </testcase>
    <testcase classname="symmetric-load" name="symmetric-load/own" time="0.003586">
      <system-out>reproduced: The conclusion holds; of 11 printed figures, 3 had no rule on this evidence, and the other 8 passed; the corpus is the model's own samples, in place of the Pile.</system-out>
    </testcase>
    <testcase classname="incremental-validity" name="incremental-validity/author" time="0.474870">
      <system-out>reproduced: The conclusion holds, and 21 of 21 printed figures match.</system-out>
    </testcase>
    <testcase classname="incremental-validity" name="incremental-validity/own" time="0.156257">
      <system-out>reproduced: The conclusion holds, and 9 of 9 printed figures match; not measured: opt-1.3b, gpt-neo-1.3b, bloom-1b1, llama-3-8b.</system-out>
    </testcase>
    <testcase classname="phase-attenuation" name="phase-attenuation/author" time="0.539552">
      <system-out>reproduced: The conclusion holds, and 9 of 9 printed figures match.</system-out>
    </testcase>
    <testcase classname="phase-attenuation" name="phase-attenuation/own" time="0.234513">
      <system-out>reproduced: The conclusion holds, and 6 of 6 printed figures match; not measured: llama-3-8b.</system-out>
    </testcase>
    <testcase classname="head-triage" name="head-triage/author" time="0.035893">
      <system-out>reproduced: The conclusion holds, and its printed figures were not checked.</system-out>
    </testcase>
    <testcase classname="head-triage" name="head-triage/own" time="0.061159">
      <system-out>contradicted: The rule fails: it asks for microsoft/phi-1_5 top heads ranked above the rest, q &#60; 0.05 (0.4904); timed on 2 threads of AMD EPYC (family 25, model 1); not measured: llama-3-8b.</system-out>
    </testcase>
    <testcase classname="tables-from-weights" name="tables-from-weights/own" time="0.005134">
      <system-out>supported: Every part of the rule holds; dICL_sym of gpt2 is compared for 16 of its heads; dInd_rope of pythia-410m is compared for 16 of its heads; not measured: opt-1.3b, gpt-neo-1.3b, bloom-1b1, llama-3-8b.</system-out>
    </testcase>
    <testcase classname="new-models" name="new-models/own" time="0.244285">
      <system-out>unsupported: The rule fails: it asks for EleutherAI/gpt-neo-125m on its side of the order (-0.1432), microsoft/phi-1_5 on its side of the order (-0.1432).</system-out>
    </testcase>
    <testcase classname="placebo-control" name="placebo-control/own" time="0.119942">
      <system-out>unsupported: The rule fails: it asks for ape placebo before the midpoint of free and sym at 95%, at both thresholds (2774); 1 of 30 runs never formed; on average ape placebo forms at step 3704 or later, ape free at 560 and ape sym at 1300.</system-out>
    </testcase>
    <testcase classname="symmetry-itself" name="symmetry-itself/own" time="0.095981">
      <system-out>inconclusive: Too little evidence to decide on ape tied after the midpoint of free and sym at 95%, at both thresholds (-262); on average ape tied forms at step 668, ape free at 560 and ape sym at 1300; the rule fails at ce_pred &#60; 2.154, and is undecided at &#60; 0.5.</system-out>
    </testcase>
    <testcase classname="controlled-clustering" name="controlled-clustering/own" time="0.048811">
      <system-out>supported: Every part of the rule holds; left out: alibi free seeds 0, 1, 2, 3, 4, with no previous-token head.</system-out>
    </testcase>
    <testcase classname="toy-co-emergence" name="toy-co-emergence/own" time="0.013296">
      <system-out>supported: Every part of the rule holds.</system-out>
    </testcase>
    <testcase classname="runs-from-seeds" name="runs-from-seeds/own" time="0.005506">
      <system-out>supported: Every part of the rule holds; the rule was changed after its result was known: it once also asked for every loss before formation to be within 0.001 of the author's, which 2 of these runs miss.</system-out>
    </testcase>
    <testcase classname="penalty-gradient" name="penalty-gradient/own" time="0.332128">
      <system-out>supported: Every part of the rule holds.</system-out>
    </testcase>
    <testcase classname="full-ban" name="full-ban/own" time="0.025605">
      <system-out>supported: Every part of the rule holds.</system-out>
    </testcase>
    <testcase classname="causal-mask" name="causal-mask/own" time="0.025605">
      <system-out>supported: Every part of the rule holds.</system-out>
    </testcase>
    <testcase classname="size-fingerprint" name="size-fingerprint/own" time="0.017747">
      <system-out>supported: Every part of the rule holds; not measured: opt-1.3b, gpt-neo-1.3b, bloom-1b1, llama-3-8b.</system-out>
    </testcase>
    <testcase classname="text-clustering" name="text-clustering/own" time="0.098623">
      <system-out>unsupported: The rule fails: it asks for a higher D_head percentile under RoPE at 95% (-0.1625); the rule's bound was changed from 0.5 to 0.33 after its result was known; no gap is shown, and none of the paper's size, which does not mean that there is none.</system-out>
    </testcase>
    <testcase classname="dense-co-emergence" name="dense-co-emergence/author" time="0.143694">
      <system-out>unsupported: The rule fails: it asks for onset/formation over 0.5 (0.4035); in 1 of 1 runs the head does not stand out by D_head at formation, which then counts as its onset; the author has a second seed, which we could not obtain.</system-out>
    </testcase>
    <testcase classname="dense-co-emergence" name="dense-co-emergence/own" time="0.013836">
      <system-out>inconclusive: Too little evidence to decide on onset/formation over 0.5 (0.3381); in 4 of 5 runs the head does not stand out by D_head at formation, which then counts as its onset.</system-out>
    </testcase>
    <testcase classname="text-slowdown" name="text-slowdown/own" time="0.053071">
      <system-out>supported: Every part of the rule holds; the ratio of ape sym text is a lower bound.</system-out>
    </testcase>
  </testsuite>
</testsuites>
